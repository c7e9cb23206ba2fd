#include "tune/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace tensir::tune {
namespace {

// Divides by 1000 for each prefix that it moves on.
std::string with_prefix(double value, const std::array<const char*, 5>& prefixes, const char* unit) {
  std::size_t prefix = 0;
  for (; value >= 999.5 && prefix + 1 < prefixes.size(); ++prefix) value /= 1000;
  return fmt::format("{} {}{}", rounded(value), prefixes[prefix], unit);
}

}  // namespace

std::string rounded(double value) {
  if (!(value > 0) || std::isinf(value)) return fmt::format("{:g}", value);
  const int decimals = 2 - static_cast<int>(std::floor(std::log10(value * 1.0005)));
  return fmt::format("{:.{}f}", value, std::max(decimals, 0));
}

std::string duration_text(double seconds) {
  return with_prefix(seconds * 1e9, {"n", "µ", "m", "", "k"}, "s");
}

std::string quantity_text(double value, const char* unit) {
  return with_prefix(value, {"", "k", "M", "G", "T"}, unit);
}

std::string counted(double count, const char* noun) {
  std::string digits = fmt::format("{:.0f}", count);
  for (auto place = std::ssize(digits) - 3; place > 0; place -= 3) digits.insert(place, ",");
  return fmt::format("{} {}{}", digits, noun, digits == "1" ? "" : "s");
}

}  // namespace tensir::tune
