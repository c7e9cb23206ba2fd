// The bound of a function comes from its values at the ends of its operands' ranges. That is enough where it
// is monotone or convex; unseen_change() deals with the other places.
#include "interp/math_functions.h"

#include <algorithm>
#include <numbers>
#include <stdexcept>
#include <vector>

namespace tensir::interp {
namespace {

using ir::ScalarOp;

struct Definition {
  double (*evaluate)(double x, double y);
  double ulps;
};

constexpr double no_ulps = 0;
constexpr double half_ulp = 0.5;
constexpr double elementary = 4;
constexpr double special = 16;

double log_gamma(double x, double /*y*/) {
  int sign = 0;
  return lgamma_r(x, &sign);  // std::lgamma writes to a global
}

float next_float(double x, double y) { return std::nextafter(static_cast<float>(x), static_cast<float>(y)); }

Definition definition_of(ScalarOp op, ir::ScalarType type) {
  using enum ScalarOp;
  using X = double;
  // clang-format off
  switch (op) {
    case div: return {[](X x, X y) { return x / y; }, half_ulp};
    case sqrt: return {[](X x, X) { return std::sqrt(x); }, half_ulp};
    case fdim: return {[](X x, X y) { return std::fdim(x, y); }, half_ulp};
    case abs: case fabs: return {[](X x, X) { return std::fabs(x); }, no_ulps};
    case min: case fmin: return {[](X x, X y) { return std::fmin(x, y); }, no_ulps};
    case max: case fmax: return {[](X x, X y) { return std::fmax(x, y); }, no_ulps};
    case rem: case fmod: return {[](X x, X y) { return std::fmod(x, y); }, no_ulps};
    case remainder: return {[](X x, X y) { return std::remainder(x, y); }, no_ulps};
    case copysign: return {[](X x, X y) { return std::copysign(x, y); }, no_ulps};
    case floor: return {[](X x, X) { return std::floor(x); }, no_ulps};
    case ceil: return {[](X x, X) { return std::ceil(x); }, no_ulps};
    case trunc: return {[](X x, X) { return std::trunc(x); }, no_ulps};
    case round: return {[](X x, X) { return std::round(x); }, no_ulps};
    case rint: case nearbyint: return {[](X x, X) { return std::nearbyint(x); }, no_ulps};
    case logb: return {[](X x, X) { return std::logb(x); }, no_ulps};
    case nextafter:
      if (type == ir::ScalarType::f32) return {[](X x, X y) -> X { return next_float(x, y); }, no_ulps};
      return {[](X x, X y) { return std::nextafter(x, y); }, no_ulps};
    case cbrt: return {[](X x, X) { return std::cbrt(x); }, elementary};
    case exp: return {[](X x, X) { return std::exp(x); }, elementary};
    case exp2: return {[](X x, X) { return std::exp2(x); }, elementary};
    case expm1: return {[](X x, X) { return std::expm1(x); }, elementary};
    case log: return {[](X x, X) { return std::log(x); }, elementary};
    case log2: return {[](X x, X) { return std::log2(x); }, elementary};
    case log10: return {[](X x, X) { return std::log10(x); }, elementary};
    case log1p: return {[](X x, X) { return std::log1p(x); }, elementary};
    case sin: return {[](X x, X) { return std::sin(x); }, elementary};
    case cos: return {[](X x, X) { return std::cos(x); }, elementary};
    case tan: return {[](X x, X) { return std::tan(x); }, elementary};
    case asin: return {[](X x, X) { return std::asin(x); }, elementary};
    case acos: return {[](X x, X) { return std::acos(x); }, elementary};
    case atan: return {[](X x, X) { return std::atan(x); }, elementary};
    case sinh: return {[](X x, X) { return std::sinh(x); }, elementary};
    case cosh: return {[](X x, X) { return std::cosh(x); }, elementary};
    case tanh: return {[](X x, X) { return std::tanh(x); }, elementary};
    case asinh: return {[](X x, X) { return std::asinh(x); }, elementary};
    case acosh: return {[](X x, X) { return std::acosh(x); }, elementary};
    case atanh: return {[](X x, X) { return std::atanh(x); }, elementary};
    case pow: return {[](X x, X y) { return std::pow(x, y); }, elementary};
    case atan2: return {[](X x, X y) { return std::atan2(x, y); }, elementary};
    case hypot: return {[](X x, X y) { return std::hypot(x, y); }, elementary};
    case erf: return {[](X x, X) { return std::erf(x); }, special};
    case erfc: return {[](X x, X) { return std::erfc(x); }, special};
    case tgamma: return {[](X x, X) { return std::tgamma(x); }, special};
    case lgamma: return {log_gamma, special};
    case add: case sub: case mul: case neg: case fma: case cmp_eq: case cmp_ne: case cmp_lt: case cmp_le:
    case cmp_gt: case cmp_ge: case logical_and: case logical_or: case logical_not: case select: case cast:
      break;
  }
  // clang-format on
  throw std::logic_error("not a math function");
}

double low(const Cell& x) { return bound(x) == 0 ? x.value : std::nextafter(x.value - x.error, -infinity); }
double high(const Cell& x) { return bound(x) == 0 ? x.value : std::nextafter(x.value + x.error, infinity); }
bool straddles_zero(const Cell& x) { return bound(x) > 0 && low(x) <= 0 && high(x) >= 0; }

std::vector<double> extremes(const Cell& x) {
  std::vector<double> values{low(x)};
  if (bound(x) > 0) values.push_back(high(x));
  if (bound(x) == 0 && x.value == 0 && !x.is_copy) values.push_back(-x.value);
  if (x.or_nan) values.push_back(std::numeric_limits<double>::quiet_NaN());
  return values;
}

double remainder_jump(const Definition& f, const Cell& x, const Cell& y) {
  if (straddles_zero(y)) return infinity;
  const auto quotient = [&](double a, double b) { return std::round((a - f.evaluate(a, b)) / b); };
  const double middle = quotient(x.value, y.value);
  const bool steady = std::abs(middle) < 0x1p48 && quotient(low(x), low(y)) == middle &&
                      quotient(low(x), high(y)) == middle && quotient(high(x), low(y)) == middle &&
                      quotient(high(x), high(y)) == middle;
  return steady ? 0 : 2 * (std::abs(y.value) + bound(y));
}

// How far the function may move between the ends of its operands' ranges: at a turn, a jump or a pole.
double unseen_change(ScalarOp op, const Cell& x, const Cell& y, ir::ScalarType type) {
  using enum ScalarOp;
  if (bound(x) == 0 && bound(y) == 0) return 0;
  if (op == sin || op == cos || op == hypot) return (high(x) - low(x)) + (high(y) - low(y));
  if (op == rem || op == fmod || op == remainder) return remainder_jump(definition_of(op, type), x, y);
  if (op == atan2) return low(x) <= 0 && high(x) >= 0 && low(y) <= 0 ? 2 * std::numbers::pi : 0;
  if (op == nextafter) {
    return bound(x) + 8 * format_of(type).unit * (std::abs(x.value) + bound(x)) +
           4 * format_of(type).smallest;
  }
  const bool pole = (op == div && straddles_zero(y)) || (op == logb && straddles_zero(x)) ||
                    (op == tan && (bound(x) > 1 || std::tan(low(x)) > std::tan(high(x)))) ||
                    ((op == tgamma || op == lgamma) && std::ceil(low(x)) <= std::min(high(x), 0.0)) ||
                    (op == pow && low(x) <= 0 && (bound(y) > 0 || (y.value < 0 && straddles_zero(x))));
  return pole ? infinity : 0;
}

// Whether IEEE 754 gives this result without rounding.
bool needs_no_rounding(ScalarOp op, double x, double y, double result) {
  if (result == 0) return x == 0 || op == ScalarOp::fdim;
  if (std::abs(x) < 0x1p-900 || std::abs(result) < 0x1p-400) return false;  // the residual might underflow
  return (op == ScalarOp::div && std::fma(result, y, -x) == 0) ||
         (op == ScalarOp::sqrt && std::fma(result, result, -x) == 0);
}

}  // namespace

Cell math_function(ScalarOp op, const Cell& x, const Cell& y, ir::ScalarType type) {
  const Definition f = definition_of(op, type);
  const double value = f.evaluate(x.value, y.value);
  const auto unknown = [&] { return rounded(unknown_cell(value), type); };
  if (is_unknown(x) || is_unknown(y) || x.or_infinite || y.or_infinite) return unknown();

  double change = unseen_change(op, x, y, type);
  if (!(change < infinity)) return unknown();
  bool or_nan = false;
  bool or_infinite = false;
  for (const double a : extremes(x)) {
    for (const double b : extremes(y)) {
      const double other = f.evaluate(a, b);
      if (std::isfinite(value) && std::isfinite(other)) {
        change = std::max(change, std::abs(other - value));
      } else if (std::isnan(other) && (std::isnan(value) || std::isnan(a) || std::isnan(b))) {
        or_nan = true;
      } else if (std::isinf(value) && std::isinf(other)) {
        or_infinite = or_infinite || other != value;
      } else {
        return unknown();
      }
    }
  }
  // Both ends may lie outside the domain with all of it between them.
  if (std::isnan(value) && !std::isnan(x.value) && !std::isnan(y.value) && straddles_zero(x))
    return unknown();

  Cell result = float_cell(value);
  if (std::isfinite(value)) {
    const bool is_exact = f.ulps == no_ulps || (f.ulps == half_ulp && change == 0 &&
                                                needs_no_rounding(op, x.value, y.value, value));
    const FloatFormat& format = format_of(type);
    const double ulp = 2 * format.unit * (std::abs(value) + change) + 2 * format.smallest;
    result = float_cell(value, change * (1 + 0x1p-50) + (is_exact ? 0 : f.ulps * ulp));
    if (type == ir::ScalarType::f32 && static_cast<float>(value) != value) result = rounded(result, type);
    if (result.error > 0 && !result.is_exact && result.magnitude + result.error > format.largest) {
      return unknown();
    }
  }
  result.or_nan = or_nan;
  result.or_infinite = or_infinite;
  return result;
}

}  // namespace tensir::interp
