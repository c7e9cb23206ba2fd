// Sums of constant matrices times the fibres of other operands.
#pragma once

#include "lower/loops/loops.h"

namespace tensir::lower {

struct MatrixTerm {
  const Access* matrix = nullptr;
  const Access* operand = nullptr;
};

// If the term is a literal times a constant whose values are in the code, times anything else.
std::optional<MatrixTerm> matrix_term(const Program& program, const Term& term);
// The one axis of the result that all the terms' matrices have, and that neither the other operands nor the
// vectors do; `none` if the nest is no such sum of floats.
AxisId matrix_rows(const Program& program, const Nest& nest);

}  // namespace tensir::lower
