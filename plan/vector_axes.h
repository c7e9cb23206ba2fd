// Chooses the vector loops of all nests at once. A temporary lies along the vectors of the nest that writes
// it, so what suits that nest best may cost its readers much more.
#pragma once

#include <map>

#include "plan/schedule_builder.h"

namespace tensir::plan {

// By the nest's name; `none` for no vectors.
using VectorAxes = std::map<std::string, AxisId>;

// For the nests that no other rule is better at: those without a sparse matrix or a large operand. First
// merges modes where that pays.
VectorAxes choose_vector_axes(ScheduleBuilder& builder);

// A rough price of those nests' vectors, to tell which choices are worth tiling.
double cycles_along_vectors(const ScheduleBuilder& builder);

}  // namespace tensir::plan
