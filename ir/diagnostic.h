// Errors that name a place in a user's file.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tensir::ir {

// Bytes [begin, end) of a Source.
struct Span {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  std::uint32_t call = 0;  // in the body of a call that was expanded: 1 + its index in Source::calls
};

struct Source {
  std::string path;
  std::string text;
  // What an error in an instance of a program says beyond its place.
  std::string parameters;   // "$N = 4, $T = f64"
  std::vector<Span> calls;  // those that were expanded
};

inline std::string_view text_of(const Source& source, Span span) {
  return std::string_view(source.text).substr(span.begin, span.end - span.begin);
}

// Anything that is wrong with a user's input or surroundings. what() is ready to print.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message);
  // what() is "message [rule]".
  Error(const std::string& message, std::string rule);
  // what() is "path:line:column: error: message [rule]", then the line with the span underlined, and the
  // same for each call that leads there.
  Error(const Source& source, Span span, const std::string& message, std::string rule = {});

  // This error, with the text of its cause on the lines below.
  [[nodiscard]] Error followed_by(const Error& cause) const;

  // The id of the specification's rule that was broken; empty where none applies.
  [[nodiscard]] const std::string& rule() const { return rule_; }
  [[nodiscard]] bool has_place() const { return has_place_; }

 private:
  std::string rule_;
  bool has_place_ = false;
};

// A piece of a user's file in quotes, shortened and without control characters.
std::string in_quotes(std::string_view text);

// "1 mode", "2 modes"
std::string counted(std::size_t count, std::string_view one, std::string_view many);

// "path:line:column"
std::string place_of(const Source& source, Span span);

}  // namespace tensir::ir
