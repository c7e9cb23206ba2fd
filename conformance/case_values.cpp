#include "conformance/case_values.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cstdlib>

namespace tensir::conformance {
namespace {

constexpr std::int64_t most_values = 1 << 24;

template <class Integer>
std::optional<std::int64_t> whole_integer(std::string_view text) {
  Integer value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || stop != text.data() + text.size()) return std::nullopt;
  return static_cast<std::int64_t>(value);
}

std::optional<ir::Number> number_of(const std::string& text, ir::ScalarType scalar) {
  if (ir::is_float(scalar)) {
    char* stop = nullptr;
    const double value =
        scalar == ir::ScalarType::f32 ? std::strtof(text.c_str(), &stop) : std::strtod(text.c_str(), &stop);
    if (text.empty() || *stop != '\0') return std::nullopt;
    return value;
  }
  const std::optional<std::int64_t> value =
      ir::is_signed_integer(scalar) ? whole_integer<std::int64_t>(text) : whole_integer<std::uint64_t>(text);
  if (!value) return std::nullopt;
  std::array<std::byte, 8> stored{};
  ir::write_scalar(scalar, stored.data(), *value);
  if (ir::read_scalar(scalar, stored.data()) != ir::Number(*value)) return std::nullopt;
  return *value;
}

ListedValue value_of(const ir::Source& file, const Word& word, std::size_t start, ir::ScalarType scalar) {
  const std::string text = word.text.substr(start);
  if (text == "?") return {{}, ListedValue::Claim::none};
  const bool is_near = text.starts_with('~') && ir::is_float(scalar);
  const std::optional<ir::Number> number = number_of(text.substr(is_near ? 1 : 0), scalar);
  if (!number) throw ir::Error(file, word.span, fmt::format("this is no value of {}", ir::name_of(scalar)));
  return {*number, is_near ? ListedValue::Claim::near : ListedValue::Claim::exact};
}

}  // namespace

std::vector<ListedValue> list_values(const ir::Source& file, const Values& values, ir::ScalarType scalar,
                                     std::int64_t count) {
  std::vector<ListedValue> list;
  const auto append = [&](const Word& word, std::size_t start, std::int64_t repeats) {
    if (repeats < 1 || repeats > most_values - std::ssize(list)) {
      throw ir::Error(file, word.span, fmt::format("a list holds from 1 to {} values", most_values));
    }
    list.insert(list.end(), repeats, value_of(file, word, start, scalar));
  };
  if (lists_all(values)) {
    if (values.words.size() != 2) throw ir::Error(file, values.words[0].span, "`all` takes one value");
    append(values.words[1], 0, count);
    return list;
  }
  for (const Word& word : values.words) {
    const std::size_t star = word.text.find('*');
    if (star == std::string::npos) {
      append(word, 0, 1);
    } else {
      append(word, star + 1, whole_integer<std::int64_t>(word.text.substr(0, star)).value_or(0));
    }
  }
  return list;
}

}  // namespace tensir::conformance
