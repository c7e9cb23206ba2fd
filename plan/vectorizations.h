// The ways to give a whole function vectors: across items, along modes, or across fibres.
#pragma once

#include "plan/sketch_rules.h"

namespace tensir::plan {

// Whether each item is one entry of plain arrays, with little to compute.
bool has_scalar_items(const Program& program);

// For calls on so many items. Each is specialized, and accumulated if that is asked for, but not yet tiled.
std::vector<ScheduleBuilder> vectorizations(const ScheduleBuilder& plain,
                                            std::optional<LongRuns> accumulating, const Target& target,
                                            std::int64_t items);

}  // namespace tensir::plan
