// Nests whose operands outgrow the first cache. Their speed depends on how they go through memory, which the
// cost model does not see, so they are planned by rule.
#pragma once

#include "plan/rank_tilings.h"

namespace tensir::plan {

// Splits the partial vectors off each large product in which they would leave many lanes idle.
void split_partial_vectors(ScheduleBuilder& draft);

// The axis to vectorize along, or `none` if that is not decided here.
AxisId ruled_vector_axis(const Program& program, const Nest& nest, int vector_bytes);

// A family of this nest alone, if it is large and vectorized.
std::optional<SimilarNests> large_family(const Program& program, const Nest& nest, const Target& target);

}  // namespace tensir::plan
