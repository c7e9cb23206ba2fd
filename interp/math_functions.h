// Functions of floats other than sums and products.
#pragma once

#include "interp/cell.h"
#include "ir/instruction.h"

namespace tensir::interp {

// For div, rem, abs, min, max and the functions of <cmath>. A function of one operand ignores `y`.
Cell math_function(ir::ScalarOp op, const Cell& x, const Cell& y, ir::ScalarType type);

}  // namespace tensir::interp
