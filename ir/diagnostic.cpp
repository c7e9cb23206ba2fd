#include "ir/diagnostic.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

namespace tensir::ir {
namespace {

bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; }

// The bytes of the UTF-8 character at the start of the text; 0 if it is none, or a control character.
std::size_t printable_bytes(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x80) return (first >= ' ' && first != 0x7F) || first == '\t' ? 1 : 0;
  const auto bytes = static_cast<std::size_t>(std::countl_one(first));
  if (bytes < 2 || bytes > std::min<std::size_t>(text.size(), 4)) return 0;
  std::uint32_t code = first & (0x7FU >> bytes);
  for (const char c : text.substr(1, bytes - 1)) {
    if (!continues_character(c)) return 0;
    code = code << 6U | (static_cast<unsigned char>(c) & 0x3FU);
  }
  constexpr std::array<std::uint32_t, 3> least{0xA0, 0x800, 0x10000};
  return code >= least.at(bytes - 2) && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) ? bytes : 0;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t bytes = printable_bytes(text);
    result += bytes == 0 ? "?" : text.substr(0, bytes);
    text.remove_prefix(std::max<std::size_t>(bytes, 1));
  }
  return result;
}

std::size_t line_start(std::string_view text, std::size_t position) {
  const std::size_t line_break = text.substr(0, position).find_last_of("\r\n");
  return line_break == std::string_view::npos ? 0 : line_break + 1;
}

std::size_t character_start(std::string_view text, std::size_t position) {
  while (position > 0 && position < text.size() && continues_character(text[position])) --position;
  return position;
}

// The span's first line, cut to a window around it, above a line that marks the span.
std::string underlined(std::string_view text, Span span) {
  constexpr std::size_t context = 160;
  const std::size_t begin = std::min<std::size_t>(span.begin, text.size());
  const std::size_t first = line_start(text, begin);
  const std::size_t last = std::min(text.find_first_of("\r\n", begin), text.size());
  const std::size_t from = begin - first > context ? character_start(text, begin - context / 2) : first;
  const std::size_t to =
      last - begin > context ? std::max(begin, character_start(text, begin + context)) : last;

  std::string marks = from > first ? "   " : "";
  for (const char c : printable(text.substr(from, begin - from))) {
    if (!continues_character(c)) marks += c == '\t' ? '\t' : ' ';
  }
  marks += '^';
  for (std::size_t at = begin + 1; at < std::min<std::size_t>(span.end, to); ++at) {
    if (!continues_character(text[at])) marks += '~';
  }
  return fmt::format("{}{}{}\n{}", from > first ? "..." : "", printable(text.substr(from, to - from)),
                     to < last ? "..." : "", marks);
}

std::string citation(const std::string& rule) { return rule.empty() ? "" : " [" + rule + "]"; }

std::string located(const Source& source, Span span, const std::string& message, const std::string& rule) {
  const std::string values = source.parameters.empty() ? "" : " (with " + source.parameters + ")";
  std::string text = fmt::format("{}: error: {}{}{}\n{}", place_of(source, span), message, values,
                                 citation(rule), underlined(source.text, span));
  while (span.call != 0) {
    span = source.calls.at(span.call - 1);
    text +=
        fmt::format("\n{}: note: in this call\n{}", place_of(source, span), underlined(source.text, span));
  }
  return text;
}

}  // namespace

Error::Error(const std::string& message) : std::runtime_error(message) {}

Error::Error(const std::string& message, std::string rule)
    : std::runtime_error(message + citation(rule)), rule_(std::move(rule)) {}

Error::Error(const Source& source, Span span, const std::string& message, std::string rule)
    : std::runtime_error(located(source, span, message, rule)), rule_(std::move(rule)), has_place_(true) {}

Error Error::followed_by(const Error& cause) const {
  Error both(fmt::format("{}\n{}", what(), cause.what()));
  both.rule_ = rule_;
  both.has_place_ = has_place_;
  return both;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 60;
  if (text.size() <= longest) return "'" + printable(text) + "'";
  return "'" + printable(text.substr(0, character_start(text, longest))) + "...'";
}

std::string counted(std::size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string place_of(const Source& source, Span span) {
  const std::string_view before = std::string_view(source.text).substr(0, span.begin);
  std::size_t line = 1;
  for (std::size_t at = 0; at < before.size(); ++at) {
    if (before[at] == '\n' || (before[at] == '\r' && source.text[at + 1] != '\n')) ++line;
  }
  const std::string_view left = before.substr(line_start(before, before.size()));
  const auto column = 1 + std::ssize(left) - std::ranges::count_if(left, continues_character);
  return fmt::format("{}:{}:{}", source.path, line, column);
}

}  // namespace tensir::ir
