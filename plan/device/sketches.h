// The decisions that span a whole function on a device.
#pragma once

#include <optional>

#include "lower/device/device_loops.h"
#include "plan/schedule_builder.h"

namespace tensir::plan {

// The steps before the nests are tiled, but for `map`, and the loops that they give.
using DeviceSketch = ScheduleBuilderFor<DeviceLoops, DeviceStep>;

// Those that are worth pricing, in either mapping or in the given one.
std::vector<DeviceSketch> device_sketches(const Program& plain, const Device& device,
                                          std::optional<Mapping> mapping);
step::Map map_step(const DeviceLoops& loops);

}  // namespace tensir::plan
