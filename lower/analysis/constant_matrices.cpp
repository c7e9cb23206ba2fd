#include "lower/analysis/constant_matrices.h"

#include "lower/analysis/memory.h"
#include "lower/loops/queries.h"

namespace tensir::lower {

std::optional<MatrixTerm> matrix_term(const Program& program, const Term& term) {
  if (term.inputs.size() != 2 || !std::holds_alternative<ir::Number>(term.alpha)) return std::nullopt;
  const bool first = is_inlined(program, term, term.inputs[0]);
  if (first == is_inlined(program, term, term.inputs[1])) return std::nullopt;
  return MatrixTerm{&term.inputs[first ? 0 : 1], &term.inputs[first ? 1 : 0]};
}

AxisId matrix_rows(const Program& program, const Nest& nest) {
  const auto* sum = std::get_if<SumBody>(&nest.body);
  if (sum == nullptr || !ir::is_float(sum->type) || nest.call) return none;
  AxisId rows = none;
  for (const Term& term : sum->terms) {
    const std::optional<MatrixTerm> parts = matrix_term(program, term);
    if (!parts) return none;
    std::vector<AxisId> kept = axes_of(*parts->matrix);
    std::erase_if(kept, [&](AxisId axis) { return !uses(program, nest.result, axis); });
    const auto is_known = [&](AxisId axis) {
      return uses(program, nest.result, axis) || uses(program, *parts->matrix, axis);
    };
    if (kept.size() != 1 || (rows != none && kept[0] != rows) || uses(program, *parts->operand, kept[0]) ||
        !std::ranges::all_of(axes_of(*parts->operand), is_known))
      return none;
    rows = kept[0];
  }
  return rows == nest.vector_axis ? none : rows;
}

}  // namespace tensir::lower
