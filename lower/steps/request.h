// Reading a step's words, and finding what they name.
#pragma once

#include <fmt/format.h>

#include "lower/loops/queries.h"
#include "lower/steps/steps.h"

namespace tensir::lower {

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> reason, Args&&... args) {
  throw Refusal(fmt::format(reason, std::forward<Args>(args)...));
}

// Where a nest stands. Valid until a statement is added, removed or moved.
struct Site {
  struct Place {
    Statements* list = nullptr;
    std::size_t index = 0;
    [[nodiscard]] Statement& statement() const { return (*list)[index]; }
    [[nodiscard]] Statements::iterator iterator() const {
      return list->begin() + static_cast<std::ptrdiff_t>(index);
    }
  };
  std::vector<Place> path;  // from the top level down to the nest

  [[nodiscard]] Nest& nest() const { return std::get<Nest>(path.back().statement().node); }
  // Those of the enclosing bands, outermost first, and then its own.
  [[nodiscard]] std::vector<Loop*> loops() const;
  [[nodiscard]] Loop& loop(const std::string& name) const;
  // The position of a loop that the nest shares with no other.
  [[nodiscard]] std::size_t own_loop(const std::string& name) const;
  void require_unshared() const;
  [[nodiscard]] int region() const;
};

Site find_nest(Program& program, const std::string& name);
// Moves the nest's loops, down to this one, into bands, and gives the depth in the path of that loop's band.
std::size_t share_loops(Program& program, const std::string& nest, const std::string& loop);
// Refuses unless the statement may change places with all of [begin, end).
void require_independent(const Program& program, const Statement& statement, Statements::iterator begin,
                         Statements::iterator end);
std::string unused_loop_name(const Site& site, const std::string& wanted);

class Request {
 public:
  Request(Program& rewritten, const Step& step, std::string_view usage, int width)
      : program(rewritten), vector_bytes(width), words_(step.words), usage_(usage) {}

  [[nodiscard]] bool at_end() const { return next_ == words_.size(); }
  [[nodiscard]] bool number_at(std::size_t ahead) const;
  [[nodiscard]] bool next_is_value() const { return !at_end() && words_[next_].starts_with('%'); }
  const std::string& word();
  bool accept(std::string_view keyword);
  void expect(std::string_view keyword);
  std::int64_t number() { return number_from(word()); }
  [[nodiscard]] std::int64_t number_from(std::string_view text) const;
  Site nest();
  BufferId buffer();
  BufferId group();
  void finish() const;
  [[noreturn]] void misspelt() const { refuse("expected '{}'", usage_); }
  [[nodiscard]] const std::vector<std::string>& named_nests() const { return nests_; }

  Program& program;
  int vector_bytes;

 private:
  const std::vector<std::string>& words_;
  std::string_view usage_;
  std::size_t next_ = 1;
  std::vector<std::string> nests_;
};

}  // namespace tensir::lower
