// Sums and products of floats, with bounds that hold for every permitted evaluation.
#pragma once

#include <span>

#include "interp/cell.h"

namespace tensir::interp {

// alpha * (a[0] * b[0] + a[1] * b[1] + ...), or without `b` alpha * (a[0] + a[1] + ...).
Cell scaled_dot(const Cell& alpha, std::span<const Cell> a, std::span<const Cell> b, ir::ScalarType type);
// The factor may be distributed over the terms of x.
Cell scaled(const Cell& factor, const Cell& x, ir::ScalarType type);
// The terms of both may be added in any order.
Cell added(const Cell& a, const Cell& b, ir::ScalarType type);

}  // namespace tensir::interp
