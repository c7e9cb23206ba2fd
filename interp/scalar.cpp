#include "interp/scalar.h"

#include <fmt/format.h>

#include <algorithm>

#include "interp/arithmetic.h"
#include "interp/fault.h"
#include "interp/math_functions.h"

namespace tensir::interp {
namespace {

using ir::ScalarOp;
using ir::ScalarType;

Cell truth_cell(bool value, bool is_certain) { return integer_cell(value ? 1 : 0, is_certain ? 0 : 1); }

template <class T>
bool compare(ScalarOp op, T a, T b) {
  using enum ScalarOp;
  return (op == cmp_eq && a == b) || (op == cmp_ne && a != b) || (op == cmp_lt && a < b) ||
         (op == cmp_le && a <= b) || (op == cmp_gt && a > b) || (op == cmp_ge && a >= b);
}

bool compare_integers(ScalarOp op, std::int64_t a, std::int64_t b, ScalarType type) {
  return type == ScalarType::u64 ? compare<std::uint64_t>(op, a, b) : compare(op, a, b);
}

Cell compare_floats(ScalarOp op, const Cell& a, const Cell& b) {
  const bool value = compare(op, a.value, b.value);
  const double margin = bound(a) + bound(b);
  const bool too_close = margin > 0 && std::abs(a.value - b.value) <= margin * (1 + 0x1p-50);
  const bool nan_differs = (a.or_nan || b.or_nan) && value != (op == ScalarOp::cmp_ne);
  const bool vague = is_unknown(a) || is_unknown(b) || a.or_infinite || b.or_infinite;
  return truth_cell(value, !too_close && !nan_differs && !vague);
}

// `decisive` is the value of one operand that settles the result: false for and, true for or.
Cell combine(const Cell& a, const Cell& b, bool decisive) {
  const auto decides = [&](const Cell& x) { return (x.integer != 0) == decisive; };
  return truth_cell((decides(a) || decides(b)) == decisive,
                    (a.is_exact && b.is_exact) || (a.is_exact && decides(a)) || (b.is_exact && decides(b)));
}

std::uint64_t divide(ScalarOp op, std::int64_t a, std::int64_t b, ScalarType type) {
  if (b == 0) throw Fault("fault.division", "an integer is divided by zero");
  const auto bits_a = static_cast<std::uint64_t>(a);
  const auto bits_b = static_cast<std::uint64_t>(b);
  if (!ir::is_signed_integer(type)) return op == ScalarOp::div ? bits_a / bits_b : bits_a % bits_b;
  if (b == -1) return op == ScalarOp::div ? -bits_a : 0;
  return op == ScalarOp::div ? a / b : a % b;
}

std::uint64_t integer_bits(ScalarOp op, const std::array<Cell, 3>& operands, ScalarType type) {
  using enum ScalarOp;
  const std::int64_t x = operands[0].integer;
  const std::int64_t y = operands[1].integer;
  const auto a = static_cast<std::uint64_t>(x);
  const auto b = static_cast<std::uint64_t>(y);
  if (op == add) return a + b;
  if (op == sub) return a - b;
  if (op == mul) return a * b;
  if (op == fma) return a * b + static_cast<std::uint64_t>(operands[2].integer);
  if (op == neg) return -a;
  if (op == abs) return ir::is_signed_integer(type) && x < 0 ? -a : a;
  if (op == min) return compare_integers(cmp_lt, x, y, type) ? a : b;
  if (op == max) return compare_integers(cmp_gt, x, y, type) ? a : b;
  return divide(op, x, y, type);
}

Cell negated(Cell x) {
  x.value = -x.value;
  x.is_copy = false;
  return x;
}

Cell multiplied(const Cell& a, const Cell& b, ScalarType type) {
  const double plain = a.value * b.value;
  Cell product = std::isfinite(a.value) ? scaled(a, b, type) : scaled(b, a, type);
  if (std::isnan(plain) && !std::isnan(product.value)) return unknown_cell(plain);  // it may be skipped
  if (product.value == 0) product.value = std::copysign(0.0, plain);
  product.additions = product.longest;
  return product;
}

Cell fused(const Cell& a, const Cell& b, const Cell& c, ScalarType type) {
  const double value =
      type == ScalarType::f32
          ? std::fma(static_cast<float>(a.value), static_cast<float>(b.value), static_cast<float>(c.value))
          : std::fma(a.value, b.value, c.value);
  Cell result = added(multiplied(a, b, type), c, type);
  if (std::isfinite(value) != std::isfinite(result.value)) return unknown_cell(value);
  if (std::isfinite(value)) result.error += std::abs(value - result.value);
  result.value = value;
  return result;
}

Cell float_to_integer(const Cell& x, ScalarType type) {
  const int bits = 8 * ir::size_of(type);
  const double lowest = ir::is_signed_integer(type) ? -std::ldexp(1.0, bits - 1) : 0;
  const double whole = std::trunc(x.value);
  if (!(whole >= lowest && whole < lowest + std::ldexp(1.0, bits))) {
    throw Fault("fault.cast", fmt::format("{} cannot hold {}", ir::name_of(type), x.value));
  }
  const std::int64_t value = whole < 0 ? static_cast<std::int64_t>(whole)
                                       : static_cast<std::int64_t>(static_cast<std::uint64_t>(whole));
  return integer_cell(value,
                      x.or_nan ? infinity : bound(math_function(ScalarOp::trunc, x, {}, ScalarType::f64)));
}

template <class Integer>
Cell integer_to_float(Integer value, double error, ScalarType type) {
  const double nearest = type == ScalarType::f32 ? static_cast<float>(value) : static_cast<double>(value);
  const bool is_exact = error == 0 && static_cast<long double>(value) == static_cast<long double>(nearest);
  return float_cell(nearest, is_exact ? 0 : error + 2 * format_of(type).unit * (std::abs(nearest) + error));
}

Cell cast(const Cell& x, ScalarType from, ScalarType to) {
  if (ir::is_float(from)) return ir::is_float(to) ? converted(x, from, to) : float_to_integer(x, to);
  if (!ir::is_float(to)) return integer_cell(wrapped(x.integer, to), x.is_exact ? 0 : infinity);
  if (from == ScalarType::u64) return integer_to_float<std::uint64_t>(x.integer, x.error, to);
  return integer_to_float(x.integer, x.error, to);
}

Cell selected(const Cell& condition, const Cell& if_true, const Cell& if_false, ScalarType type) {
  const Cell& chosen = condition.integer != 0 ? if_true : if_false;
  return condition.is_exact ? chosen : either(chosen, condition.integer != 0 ? if_false : if_true, type);
}

Cell result_of(const ir::Scalar& instruction, const std::array<Cell, 3>& operands, ScalarType result_type) {
  using enum ScalarOp;
  const ScalarOp op = instruction.op;
  const ScalarType type = instruction.type;
  const auto& [a, b, c] = operands;
  if (op == select) return selected(a, b, c, type);
  if (op == logical_and || op == logical_or) return combine(a, b, op == logical_or);
  if (op == logical_not) return truth_cell(a.integer == 0, a.is_exact);
  if (op == cast) return interp::cast(a, type, result_type);
  if (!ir::is_float(type)) {
    const bool is_certain = a.is_exact && b.is_exact && c.is_exact;
    if (is_comparison(op)) return truth_cell(compare_integers(op, a.integer, b.integer, type), is_certain);
    return integer_cell(wrapped(integer_bits(op, operands, type), type), is_certain ? 0 : infinity);
  }
  if (is_comparison(op)) return compare_floats(op, a, b);
  if (op == add) return added(a, b, type);
  if (op == sub) return added(a, negated(b), type);
  if (op == mul) return multiplied(a, b, type);
  if (op == fma) return fused(a, b, c, type);
  if (op == neg) return negated(a);
  return math_function(op, a, b, type);
}

}  // namespace

Cell evaluate(const ir::Scalar& instruction, const std::array<Cell, 3>& operands, ScalarType result_type) {
  Cell result = result_of(instruction, operands, result_type);
  const bool all_fixed = std::all_of(operands.begin(), operands.begin() + std::ssize(instruction.operands),
                                     [](const Cell& operand) { return operand.is_fixed; });
  if (instruction.op == ScalarOp::select && !operands[0].is_fixed) result.is_fixed = false;
  if (all_fixed) result.is_fixed = true;
  return result;
}

}  // namespace tensir::interp
