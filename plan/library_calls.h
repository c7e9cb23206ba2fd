// Which products of a function a library computes.
#pragma once

#include "plan/schedule_builder.h"

namespace tensir::plan {

// First a schedule in which the library computes every matrix product, and then some in which it gets only
// the largest ones. The other nests are vectorized. None if there is no such product.
std::vector<ScheduleBuilder> schedules_with_calls(const ScheduleBuilder& plain, Library library);

}  // namespace tensir::plan
