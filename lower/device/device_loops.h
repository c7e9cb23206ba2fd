// The loop form with its mapping to threads, and the steps of a schedule's device part.
#pragma once

#include "lower/device/device_form.h"
#include "lower/device/devices.h"
#include "lower/loops/queries.h"
#include "lower/steps/steps.h"

namespace tensir::lower {

// A longer sum of a register tile stays a loop, unless a step says otherwise.
constexpr double most_unrolled_products = 2048;
constexpr std::int64_t unroll_of_long_sums = 4;

// Each nest has one loop for each index, those of the result first. The innermost of these is the one along
// which neighbouring threads lie.
struct DeviceLoops : ScheduledLoops {
  const Device* device = &default_device();
  Mapping mapping = Mapping::team;
  std::int64_t items = 1;  // of a team, in the team mapping
  int threads = gpu::default_threads;
  std::int64_t scratch_bytes = gpu::team_scratch_bytes;
  std::int64_t spread_from = INT64_MAX;
};

// The items that a team runs side by side; 1 without a group.
std::int64_t slot_count(const DeviceLoops& loops);
// Whether neighbouring threads take neighbouring items, rather than neighbouring entries of one.
bool slots_are_fastest(const DeviceLoops& loops);
// What is left for temporaries once the runtime has taken its share.
std::int64_t usable_scratch(const DeviceLoops& loops);
// Of a multiprocessor's scratch memory, with what the runtime and the device add.
std::int64_t scratch_taken(const DeviceLoops& loops, std::int64_t scratch_bytes);
// How many teams a multiprocessor should hold at once: fewer than would leave a thread short of registers.
std::int64_t resident_teams(const DeviceLoops& loops, std::int64_t scratch_bytes);
std::int64_t result_entries(const Program& program, const Nest& nest);
// Whether each index of the axis needs code of its own, since a constant or a pattern is written out along
// it.
bool is_irregular(const Program& program, const Nest& nest, AxisId axis);

// Nothing if the step is legal.
std::optional<std::string> why_illegal(const DeviceLoops& loops, const DeviceStep& step);
// The step must be legal.
void apply_step(DeviceLoops& loops, const DeviceStep& step);

}  // namespace tensir::lower
