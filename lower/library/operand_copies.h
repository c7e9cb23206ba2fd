// Operands in the layout that a library takes.
#pragma once

#include "lower/loops/loops.h"

namespace tensir::lower {

// A column-major matrix for each index of the other axes.
struct MatrixLayout {
  ir::ScalarType scalar = ir::ScalarType::f64;
  std::vector<AxisId> rows;  // fastest first
  std::vector<AxisId> columns;
  int lanes = 1;  // each column is padded to whole vectors
};

// A new temporary with an entry for each of the operand's.
Access add_temporary_like(Program& program, const Access& operand, const MatrixLayout& layout,
                          const std::string& name, int region);
// A constant with `factor` times the operand's values. Equal ones are shared.
Access add_constant_like(Program& program, const Access& operand, const MatrixLayout& layout, double factor,
                         const std::string& name);
// What a nest among these statements has copied from the operand already, if that is an argument that nothing
// writes.
std::optional<Access> earlier_copy(const Program& program, const std::vector<const Statement*>& statements,
                                   const Access& operand, const MatrixLayout& layout);
// Settles the layout of a temporary that has none yet.
void fix_strides(Buffer& buffer, int lanes);

}  // namespace tensir::lower
