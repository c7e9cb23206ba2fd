#include "ir/literal.h"

#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "ir/module.h"

namespace tensir::ir {
namespace {

// A host program may have set a locale with a decimal comma.
locale_t c_locale() {
  static const locale_t locale = newlocale(LC_ALL_MASK, "C", nullptr);
  return locale;
}

bool consists_of(std::string_view text, std::string_view characters) {
  return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
}

Literal parse_integer(std::string_view text, std::string_view digits, int base) {
  std::int64_t magnitude = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), magnitude, base).ec != std::errc{}) {
    throw Error(fmt::format("the integer {} lies outside -(2^63-1) to 2^63-1", in_quotes(text)));
  }
  return {text.starts_with('-') ? -magnitude : magnitude};
}

// Hexadecimal, with digits beyond the last bit of a double that say to which side of it the number lies.
std::string exact_text(double value, int tie_break) {
  constexpr int fraction_bits = 52;
  const auto bits = std::bit_cast<std::uint64_t>(tie_break < 0 ? std::nextafter(value, 0.0) : value);
  const int exponent = static_cast<int>((bits >> fraction_bits) & 0x7FFU) - 1023;
  const std::string_view beyond = tie_break < 0 ? "f" : "1";
  return fmt::format("{}0x1.{:013x}{}p{}", value < 0 ? "-" : "",
                     bits & ((std::uint64_t{1} << fraction_bits) - 1), tie_break == 0 ? "" : beyond,
                     exponent);
}

}  // namespace

std::optional<Literal> parse_real(std::string_view text) {
  const std::string terminated(text);
  char* end = nullptr;
  const double value = strtod_l(terminated.c_str(), &end, c_locale());
  if (text.empty() || end != terminated.c_str() + terminated.size()) return std::nullopt;
  if (std::isnan(value)) return Literal{std::numeric_limits<double>::quiet_NaN()};
  if (std::isinf(value) && text.find_first_of("iI") == std::string_view::npos) return std::nullopt;
  // Halfway between two f32, a double has at most 25 significant bits.
  if (std::countr_zero(std::bit_cast<std::uint64_t>(value)) < 28) return Literal{value};
  const float once = std::fabs(strtof_l(terminated.c_str(), nullptr, c_locale()));
  const float twice = std::fabs(static_cast<float>(value));
  return Literal{value,
                 static_cast<std::int8_t>(static_cast<int>(once > twice) - static_cast<int>(once < twice))};
}

Literal parse_literal(std::string_view text) {
  const std::string_view body = text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
  const bool hexadecimal = body.starts_with("0x") || body.starts_with("0X");
  if (consists_of(body, "0123456789")) return parse_integer(text, body, 10);
  if (hexadecimal && consists_of(body.substr(2), "0123456789abcdefABCDEF")) {
    return parse_integer(text, body.substr(2), 16);
  }
  const bool spelled_as_c = hexadecimal
                                ? body.find_first_of("pP") != std::string_view::npos
                                : body == "inf" || body == "nan" || consists_of(body, "0123456789.eE+-");
  const std::optional<Literal> real = spelled_as_c ? parse_real(text) : std::nullopt;
  if (!real) {
    throw Error(fmt::format("{} is not a number within the range of f64, such as 2, 0.5, 1e-3 or 0x1.8p1",
                            in_quotes(text)));
  }
  return *real;
}

std::optional<std::int64_t> parse_whole_number(std::string_view text) {
  try {
    const Literal literal = parse_literal(text);
    const auto* value = std::get_if<std::int64_t>(&literal.value);
    return value == nullptr ? std::nullopt : std::optional(*value);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string to_string(const Literal& literal) {
  std::string shortest = to_string(literal.value, ScalarType::f64);
  const auto* real = std::get_if<double>(&literal.value);
  if (real == nullptr || parse_literal(shortest).tie_break == literal.tie_break) return shortest;
  return exact_text(*real, literal.tie_break);
}

bool fits(const Literal& literal, ScalarType type) {
  if (type == ScalarType::truth) return false;
  const auto* real = std::get_if<double>(&literal.value);
  if (real == nullptr) return convert(literal.value, ScalarType::i64, type).has_value();
  return is_float(type) && std::isinf(std::get<double>(literal_as(literal, type))) == std::isinf(*real);
}

std::string misfit(const Literal& literal, ScalarType type) {
  const bool float_for_integer = is_integer(type) && std::holds_alternative<double>(literal.value);
  return fmt::format("{} does not fit {}{}", to_string(literal), name_of(type),
                     float_for_integer ? "; write an integer, without a point or an exponent" : "");
}

Number literal_as(const Literal& literal, ScalarType type) {
  Number value = literal.value;
  if (auto* real = std::get_if<double>(&value); real != nullptr && type == ScalarType::f32) {
    if (literal.tie_break != 0) *real = std::nextafter(*real, literal.tie_break > 0 ? 2 * *real : 0.0);
  }
  std::uint64_t storage = 0;
  write_scalar(type, reinterpret_cast<std::byte*>(&storage), value);
  return read_scalar(type, reinterpret_cast<const std::byte*>(&storage));
}

}  // namespace tensir::ir
