// The small steps of a schedule's device part.
#include "lower/device/device_kinds.h"

namespace tensir::lower {

void check(const DeviceLoops& loops, const step::Map& step) {
  if (step.items && !has_items(loops.program)) refuse("@{} has no items", loops.program.name);
  if (step.threads > gpu::most_threads || step.items > gpu::most_threads)
    refuse("a team has at most {} threads and as many items", gpu::most_threads);
  if (step.scratch_bytes > gpu::team_scratch_bytes)
    refuse("a team has at most {} bytes of scratch memory", gpu::team_scratch_bytes);
}

void apply(DeviceLoops& loops, const step::Map& step) {
  loops.mapping = step.mapping;
  loops.items = step.items.value_or(loops.items);
  loops.threads = static_cast<int>(step.threads.value_or(loops.threads));
  loops.scratch_bytes = step.scratch_bytes.value_or(loops.scratch_bytes);
}

void check(const DeviceLoops& loops, const step::Spread& /*step*/) {
  if (has_items(loops.program))
    refuse("@{} has items, and an item stays within one team", loops.program.name);
}

void apply(DeviceLoops& loops, const step::Spread& step) { loops.spread_from = step.entries; }

void check(const DeviceLoops& loops, const step::PrefetchOwnItems& step) {
  for (const std::string& group : step.groups) find_group(loops.program, group);
}

void apply(DeviceLoops& loops, const step::PrefetchOwnItems& step) {
  for (const std::string& group : step.groups)
    loops.program.prefetches.push_back({find_group(loops.program, group), 0});
}

void check(const DeviceLoops& loops, const step::Interchange& step) {
  const Statement tree = edited_tree(loops, step).front();
  check_loops(loops.program, tree);
  const auto& nest = std::get<Nest>(tree.node);
  for (std::size_t i = 0; i < first_register_loop(loops.program, nest); ++i) {
    if (is_reduction(loops.program, nest, nest.loops[i].axis))
      refuse("one thread does the whole sum over {}, so it must stay innermost", nest.loops[i].name);
  }
}

std::optional<std::string> why_illegal(const DeviceLoops& loops, const DeviceStep& step) {
  return refusal_of(loops, step);
}

void apply_step(DeviceLoops& loops, const DeviceStep& step) {
  std::visit([&](const auto& kind) { lower::apply(loops, kind); }, step.kind);
}

}  // namespace tensir::lower
