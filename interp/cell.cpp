#include "interp/cell.h"

#include <algorithm>
#include <bit>

namespace tensir::interp {
namespace {

// The exponent of the lowest bit that is set.
int grain_of(double value) {
  if (value == 0 || !std::isfinite(value)) return grain_of_zero;
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const int exponent = static_cast<int>(bits >> 52U & 0x7ffU);
  return std::max(exponent, 1) - 1075 + std::countr_zero(bits | std::uint64_t{1} << 52U);
}

// Then every partial sum of the terms, in any order, is a number of the format.
bool sums_fit(const Cell& x, const FloatFormat& format) {
  return x.grain >= format.lowest_grain && x.magnitude < std::ldexp(1.0, format.digits + x.grain);
}

Cell near_overflow(const Cell& x, double nearest, const FloatFormat& format) {
  // Past the range of f64, the interpreter cannot tell how far the terms reach or whether they cancel.
  if (x.magnitude == infinity) return unknown_cell(nearest);
  const double least = std::abs(x.value) - bound(x);
  const bool terms_cancel = x.magnitude > std::abs(x.value) + x.error;
  if (std::isfinite(nearest) || terms_cancel || least <= format.largest) return unknown_cell(nearest);
  Cell result = float_cell(nearest);
  result.or_nan = x.or_nan;
  result.overflowed = true;
  return result;
}

}  // namespace

Cell float_cell(double value, double error) {
  return {.value = value,
          .magnitude = std::isfinite(value) ? std::abs(value) : infinity,
          .error = error,
          .grain = static_cast<std::int16_t>(grain_of(value)),
          .is_exact = error == 0};
}

Cell integer_cell(std::int64_t value, double error) {
  return {.error = error, .integer = value, .is_exact = error == 0};
}

Cell unknown_cell(double value) { return float_cell(value, infinity); }

Cell structural_zero() { return {.is_fixed = true}; }

Cell cell_of(ir::Number number) {
  const double* real = std::get_if<double>(&number);
  Cell cell = real != nullptr ? float_cell(*real) : integer_cell(std::get<std::int64_t>(number));
  cell.is_copy = true;
  return cell;
}

ir::Number number_of(const Cell& cell, ir::ScalarType type) {
  return ir::is_float(type) ? ir::Number(cell.value) : ir::Number(cell.integer);
}

std::int64_t wrapped(std::uint64_t bits, ir::ScalarType type) {
  const int spare = 64 - 8 * ir::size_of(type);
  if (ir::is_signed_integer(type)) return static_cast<std::int64_t>(bits << spare) >> spare;
  return static_cast<std::int64_t>(bits << spare >> spare);
}

const FloatFormat& format_of(ir::ScalarType type) {
  static constexpr FloatFormat f32{24, -149, 0x1p-24 + 0x1p-53, 0x1p-149, std::numeric_limits<float>::max()};
  static constexpr FloatFormat f64{53, -1074, 0x1p-53 + 0x1p-53, 0x1p-1074,
                                   std::numeric_limits<double>::max()};
  return type == ir::ScalarType::f32 ? f32 : f64;
}

double growth(double units) {
  // The margin covers the roundings in the bounds' own arithmetic.
  constexpr double margin = 1 + 0x1p-10;
  return margin * (units < 1 ? units * (1 + units) : std::expm1(std::min(units, 700.0)));
}

Cell rounded(Cell x, ir::ScalarType type, double roundings) {
  const FloatFormat& format = format_of(type);
  const double nearest = type == ir::ScalarType::f32 ? static_cast<float>(x.value) : x.value;
  x.is_copy = false;
  if (!(x.error < infinity)) return unknown_cell(nearest);
  if (x.magnitude == 0 && x.is_exact && x.grain == grain_of_zero) return x;
  if (x.magnitude + bound(x) > format.largest) return near_overflow(x, nearest, format);
  x.is_exact = x.is_exact && sums_fit(x, format);
  x.error += growth(roundings * format.unit) * (x.magnitude + x.error) + roundings * format.smallest +
             std::abs(nearest - x.value);
  if (!x.is_exact && x.magnitude + x.error > format.largest) return unknown_cell(nearest);
  x.value = nearest;
  x.magnitude = std::max(x.magnitude, std::abs(nearest));
  if (!x.is_exact) x.grain = 0;
  return x;
}

Cell converted(const Cell& x, ir::ScalarType from, ir::ScalarType to) {
  if (x.overflowed && from != to) return unknown_cell(x.value);
  const bool narrows = from == ir::ScalarType::f64 && to == ir::ScalarType::f32;
  return narrows && std::isfinite(x.value) ? rounded(x, to) : x;
}

Cell either(const Cell& chosen, const Cell& other, ir::ScalarType type) {
  const double spread = std::max(bound(chosen), bound(other));
  if (!ir::is_float(type)) {
    return integer_cell(chosen.integer, chosen.integer == other.integer ? spread : infinity);
  }
  if (is_unknown(chosen) || is_unknown(other)) return unknown_cell(chosen.value);
  Cell result = float_cell(chosen.value);
  if (std::isfinite(chosen.value) && std::isfinite(other.value)) {
    const double distance = std::abs(chosen.value - other.value) * (1 + 0x1p-50);
    const double error = std::max(bound(chosen), distance + bound(other));
    // Both keep their terms, since the region that ran may have added into the same result as what follows.
    result = float_cell(chosen.value, error == 0 ? 0 : std::max(chosen.error, distance + other.error));
    result.magnitude = std::max(chosen.magnitude, other.magnitude);
    result.error = std::max({result.error, chosen.error, other.error});
    result.additions = std::max(chosen.additions, other.additions);
    result.longest = std::max(chosen.longest, other.longest);
    result.grain = std::min(chosen.grain, other.grain);
    result.is_fixed = chosen.is_fixed && other.is_fixed && distance == 0;
  } else if (std::isfinite(chosen.value) && std::isnan(other.value) && !other.or_infinite) {
    result = chosen;
    result.is_copy = result.is_fixed = false;
  } else if (std::isfinite(chosen.value) || std::isfinite(other.value)) {
    return unknown_cell(chosen.value);
  } else {
    result.or_infinite =
        chosen.or_infinite || other.or_infinite || (std::isinf(other.value) && other.value != chosen.value);
  }
  result.or_nan = chosen.or_nan || other.or_nan || std::isnan(other.value);
  return result;
}

}  // namespace tensir::interp
