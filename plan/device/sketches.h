// The decisions that span a whole function on a device.
#pragma once

#include <optional>

#include "lower/device/device_loops.h"
#include "plan/namespace.h"

namespace tensir::plan {

// The steps before the nests are tiled, but for `map`, and the loops that they give.
struct DeviceSketch {
  DeviceLoops loops;
  std::vector<Step> steps{};

  // False, with nothing changed, if the step is refused.
  bool add(const std::string& line);
};

// Those that are worth pricing, in either mapping or in the given one.
std::vector<DeviceSketch> device_sketches(const Program& plain, std::optional<Mapping> mapping);
Step map_step(const DeviceLoops& loops);

}  // namespace tensir::plan
