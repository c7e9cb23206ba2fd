#include "lower/device/expand_phases.h"
#include "lower/loops/queries.h"

namespace tensir::lower {

void prefetch_items(DeviceKernel& kernel, const DeviceLoops& loops, const Zeros& zeros, Var first_free) {
  constexpr std::int64_t bytes_of_a_fetch = 64;
  const Var slot = first_free;
  const Var piece = first_free + 1;
  const Var pointer = first_free + 2;
  DeviceOps ops;
  for (const Prefetching& prefetch : loops.program.prefetches) {
    const Buffer& buffer = loops.program.buffers[prefetch.group];
    const ir::GroupType& group = *group_of(loops.program, buffer);
    const Offsets& read = zeros.arguments[buffer.argument].read;
    // A group whose current item nothing reads may not even have that item.
    if (!read || read->empty()) continue;
    const std::int64_t spacing =
        ir::size_of(buffer.scalar) * (group.layout == ir::GroupLayout::interleaved ? group.parameter : 1);
    const std::int64_t step = std::max(spacing, bytes_of_a_fetch);
    Tasks tasks{
        "prefetch " + buffer.name, {{piece, (read->back() - read->front()) * spacing / step + 1}}, slot};
    tasks.dimensions.insert(slots_are_fastest(loops) ? tasks.dimensions.begin() : tasks.dimensions.end(),
                            {slot, slot_count(loops)});
    tasks.body.push_back({ItemPointer{pointer, buffer.argument, {0, {{given::item, 1}}}}});
    tasks.body.push_back({Prefetch{{pointer, {read->front() * spacing, {{piece, step}}}}}});
    ops.push_back({std::move(tasks)});
  }
  kernel.body.insert(kernel.body.begin(), ops.begin(), ops.end());
}

}  // namespace tensir::lower
