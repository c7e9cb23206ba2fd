#include "lower/device/device_loops.h"

#include "lower/analysis/memory.h"
#include "lower/loops/queries.h"

namespace tensir::lower {

std::int64_t slot_count(const DeviceLoops& loops) {
  if (!has_items(loops.program)) return 1;
  return loops.mapping == Mapping::thread ? loops.threads : loops.items;
}

bool slots_are_fastest(const DeviceLoops& loops) {
  std::int64_t lead = 0;  // of the interleaved scalars over the others
  for (const Parameter& parameter : loops.program.parameters) {
    const auto* group = std::get_if<ir::GroupType>(&parameter.type);
    if (group == nullptr) continue;
    const bool interleaved = group->layout == ir::GroupLayout::interleaved;
    lead += interleaved ? ir::span(group->item) : -ir::span(group->item);
  }
  return loops.mapping == Mapping::thread || lead > 0;
}

namespace {

// Kokkos keeps room for a reduction over the team.
std::int64_t runtime_scratch(const DeviceLoops& loops) { return 8 * (loops.threads + gpu::widest_wave); }

}  // namespace

std::int64_t usable_scratch(const DeviceLoops& loops) {
  return std::min(loops.scratch_bytes, gpu::team_scratch_bytes - runtime_scratch(loops));
}

std::int64_t scratch_taken(const DeviceLoops& loops, std::int64_t scratch_bytes) {
  constexpr std::int64_t reserved = 512;
  return scratch_bytes + runtime_scratch(loops) + reserved;
}

std::int64_t resident_teams(const DeviceLoops& loops, std::int64_t scratch_bytes) {
  constexpr std::int64_t registers_of_thread = 128;
  const Device& device = *loops.device;
  const std::int64_t threads = round_up(loops.threads, device.wave);
  return std::max<std::int64_t>(std::min(device.scratch_bytes / scratch_taken(loops, scratch_bytes),
                                         device.registers / (threads * registers_of_thread)),
                                1);
}

std::int64_t result_entries(const Program& program, const Nest& nest) {
  std::int64_t entries = 1;
  for (const AxisId axis : nest.tile_order) entries *= program.extents[axis];
  return entries;
}

bool is_irregular(const Program& program, const Nest& nest, AxisId axis) {
  bool irregular = axis == nest.clustered;
  for_each_access(nest, [&](const Access& access) {
    irregular = irregular || (program.buffers[access.buffer].pattern && uses(program, access, axis));
  });
  if (const auto* sum = std::get_if<SumBody>(&nest.body)) {
    for (const Term& term : sum->terms) {
      for (const Access& input : term.inputs)
        irregular = irregular || (uses(program, input, axis) && is_inlined(program, term, input));
    }
  }
  return irregular;
}

}  // namespace tensir::lower
