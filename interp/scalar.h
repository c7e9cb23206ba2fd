// The meaning of the scalar instructions.
#pragma once

#include <array>

#include "interp/cell.h"
#include "ir/instruction.h"

namespace tensir::interp {

// Operands past the instruction's own are ignored. Throws a Fault.
Cell evaluate(const ir::Scalar& instruction, const std::array<Cell, 3>& operands, ir::ScalarType result_type);

}  // namespace tensir::interp
