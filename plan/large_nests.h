// Nests whose operands outgrow L1. Their speed depends on how they go through memory, which the
// cost model does not see, so they are planned by rule.
#pragma once

#include "plan/tiling.h"

namespace tensir::plan {

// Moves the indices past the last whole vector to a nest of their own. Neither is tiled afterwards.
void split_partial_vector(ScheduleBuilder& builder, const std::string& nest, const std::string& loop,
                          std::int64_t lanes);

// Splits the partial vectors off each large product in which they would leave many lanes idle.
void split_partial_vectors(ScheduleBuilder& builder);

// The axis to vectorize along, or `none` if that is not decided here.
AxisId ruled_vector_axis(const Program& program, const Nest& nest, int vector_bytes);

// The ways to run this nest, if it is large and vectorized.
std::optional<SimilarNests> tilings_of_large_nest(const Program& program, const Nest& nest,
                                                  const Target& target);

}  // namespace tensir::plan
