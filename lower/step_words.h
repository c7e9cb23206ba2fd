// The words of one line of a schedule. A step's syntax is written once, as calls on Words: those read the
// step's fields from a line, or else write them to one.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tensir::lower {

// While reading, each call throws a Refusal that quotes the usage if the words do not fit.
class Words {
 public:
  Words() = default;  // for writing
  explicit Words(std::span<const std::string> line) : line_(line.begin(), line.end()), reads_(true) {}

  // The first call. The usage starts with the verb.
  void verb(std::string_view usage);
  void keyword(std::string_view word);
  // Whether the keyword is there. While writing, it is if `wanted`.
  bool has(std::string_view keyword, bool wanted);
  // Whether any word is left, or one with that prefix. While writing, there is if `wanted`.
  [[nodiscard]] bool has_more(bool wanted, std::string_view prefix = "") const;

  void field(std::string& name);
  void field(std::int64_t& number);
  void field(std::pair<std::string, std::int64_t>& size);  // LOOP=SIZE
  template <class T>
  void field(std::optional<T>& last) {
    if (has_more(last.has_value())) field(last ? *last : last.emplace());
  }
  template <class... Fields>
  void fields(Fields&... each) {
    (field(each), ...);
  }
  // One that follows a keyword, or is left out with it. Gives whether it was read.
  template <class T>
  bool option(std::string_view keyword, std::optional<T>& value) {
    if (!has(keyword, value.has_value())) return false;
    field(value ? *value : value.emplace());
    return reads_;
  }
  // At least so many, and then all that have the prefix.
  template <class T>
  void list(std::vector<T>& values, std::size_t least, std::string_view prefix = "") {
    for (std::size_t i = 0; i < least || has_more(i < values.size(), prefix); ++i)
      field(i < values.size() ? values[i] : values.emplace_back());
  }
  // One of two keywords. Gives the value that it stands for.
  template <class T>
  T either(T value, std::pair<std::string_view, T> first, std::pair<std::string_view, T> second) {
    if (has(first.first, value == first.second)) return first.second;
    keyword(second.first);
    return second.second;
  }
  // The last call.
  void end() const;

  [[nodiscard]] bool reads() const { return reads_; }
  [[nodiscard]] const std::vector<std::string>& line() const { return line_; }

 private:
  [[nodiscard]] std::int64_t number_in(std::string_view text) const;
  [[noreturn]] void misspelt() const;

  std::vector<std::string> line_;
  bool reads_ = false;
  std::size_t next_ = 0;
  std::string_view usage_;
};

}  // namespace tensir::lower
