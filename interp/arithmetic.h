// Sums and products of floats, with bounds that hold for every permitted evaluation.
#pragma once

#include <span>

#include "interp/cell.h"

namespace tensir::interp {

// alpha * (a[0] * b[0] + a[1] * b[1] + ...), or without `b` alpha * (a[0] + a[1] + ...).
Cell scaled_dot(const Cell& alpha, std::span<const Cell> a, std::span<const Cell> b, ir::ScalarType type);
// The same for a sum of `count` terms, of which the others are zero by structure.
Cell scaled_dot(const Cell& alpha, std::span<const Cell> a, std::span<const Cell> b, std::int64_t count,
                ir::ScalarType type);
// The factor may be distributed over the terms of x.
Cell scaled(const Cell& factor, const Cell& x, ir::ScalarType type);
// The terms of both may be added in any order.
Cell added(const Cell& a, const Cell& b, ir::ScalarType type);

// An envelope holds what no order of a contraction exceeds: in `magnitude` the size of any intermediate
// value, and in `grain` its lowest bit.
Cell envelope_of(const Cell& input);
Cell envelope_dot(std::span<const Cell> a, std::span<const Cell> b);

struct OtherOrders {
  Cell envelope;
  double inputs = 0;
  double all_terms = 0;  // of one entry, multiplied out
  double own_terms = 0;  // of the interpreter's sums together
};
// An entry of a contraction of several inputs, with a bound that covers every order.
Cell in_any_order(Cell x, const Cell& alpha, const OtherOrders& orders, ir::ScalarType type);

}  // namespace tensir::interp
