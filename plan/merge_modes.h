#pragma once

#include "plan/schedule_builder.h"

namespace tensir::plan {

// Where the fastest mode of a nest's result would leave lanes idle, collapses it with the next ones, as far
// as the strides of all operands allow. Gives whether it added a step.
bool merge_modes(ScheduleBuilder& builder);
// The same in one nest.
bool merge_modes(ScheduleBuilder& builder, const std::string& nest);

}  // namespace tensir::plan
