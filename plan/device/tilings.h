// The ways to cut one nest into tasks, and what each costs on a GPU.
#pragma once

#include "lower/analysis/zeros.h"
#include "lower/device/device_loops.h"
#include "plan/namespace.h"

namespace tensir::plan {

struct DeviceTiling {
  // Of the register tile, the threads' fastest loop last.
  std::vector<std::pair<const Loop*, std::int64_t>> sizes{};
  std::vector<const Loop*> looped{};  // the sums that are not written out
  std::int64_t unroll = 0;            // of those
  double busy = 0;     // cycles for which a team's block keeps the busiest unit of a multiprocessor
  double latency = 0;  // cycles until the last of its waves is done
  double cycles = 0;   // both in one figure
  double code_bytes = 0;
  bool rolls = false;  // its rows are too many to write out, and share their code
};

// What the nest runs in.
struct TeamShape {
  const Device* device = nullptr;
  std::int64_t slots = 1;
  bool slots_first = false;
  bool serial = false;  // one thread does all tiles of an item
  bool spread = false;
  double waves = 1;  // that the nest has to itself
};

// In no order. They point into the nest.
std::vector<DeviceTiling> device_tilings(const Program& program, const Nest& nest, const NestZeros& zeros,
                                         const TeamShape& team);
std::vector<DeviceStep> steps_for(const DeviceTiling& tiling, const Nest& nest);

}  // namespace tensir::plan
