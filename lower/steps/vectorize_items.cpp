// Runs a block of items at once, one in each lane.
#include "lower/steps/vectorize_items.h"

#include <bit>

#include "lower/analysis/invariants.h"
#include "lower/analysis/zeros.h"
#include "lower/steps/kinds.h"

namespace tensir::lower {
namespace {

constexpr std::int64_t most_items = 64;

void require_plain_loops(const Program& program) {
  for (const Buffer& buffer : program.buffers) {
    const ir::GroupType* group = group_of(program, buffer);
    if (group != nullptr && std::max(ir::span(group->item), entry_count(buffer)) > most_tracked_entries) {
      refuse("an item of {} has more than {} scalars", buffer.name, most_tracked_entries);
    }
    if (buffer.packed) refuse("put this step before 'pack'");
  }
  for_each_nest(program.body, [&](const Nest& nest) {
    if (nest.vector_axis != none) refuse("{} is vectorized along a mode already", nest.name);
    if (nest.call) refuse("a library computes {}, and takes one item at a time", nest.name);
  });
}

// The width of the first interleaved group that holds whole blocks of `items`; 0 if there is none.
std::int64_t interleave_for(const Program& program, std::int64_t items) {
  std::set<BufferId> used;
  for_each_access_in(program.body, [&](const Access& access) { used.insert(access.buffer); });
  for (const BufferId id : used) {
    const ir::GroupType* group = group_of(program, program.buffers[id]);
    if (group != nullptr && program.buffers[id].item == none &&
        group->layout == ir::GroupLayout::interleaved && group->parameter % items == 0) {
      return group->parameter;
    }
  }
  return 0;
}

}  // namespace

void add_item_loop(const Program& program, Nest& nest, int vector_bytes) {
  if (program.item_axis == none ||
      !(program.buffers[nest.result.buffer].varies || access_by_lane(program, nest) != nullptr))
    return;
  const std::int64_t lanes =
      std::min<std::int64_t>(block_items(program), vector_bytes / widest_scalar(program, nest));
  const auto position = static_cast<std::ptrdiff_t>(first_register_loop(program, nest));
  nest.loops.insert(nest.loops.begin() + position, {"items", program.item_axis, lanes});
  nest.tile_order.push_back(program.item_axis);
  nest.vector_axis = program.item_axis;
  nest.lanes = static_cast<int>(lanes);
}

void check(const ScheduledLoops& loops, const step::VectorizeItems& step) {
  const Program& program = loops.program;
  const std::int64_t items = step.count;
  if (items < 2 || items > most_items || !std::has_single_bit(static_cast<std::uint64_t>(items))) {
    refuse("the count must be a power of two from 2 to {}", most_items);
  }
  if (program.item_axis != none) refuse("the items are vectorized already");
  if (!has_items(program)) refuse("@{} has no group, and so no items", program.name);
  require_plain_loops(program);
  check_transfers(program);
}

void apply(ScheduledLoops& loops, const step::VectorizeItems& step) {
  Program& program = loops.program;
  for (const BufferId id : find_invariants(program)) program.buffers[id].varies = false;
  program.item_axis = add_axis(program, step.count);
  program.interleave = interleave_for(program, step.count);
  add_transfers(program);
  mask_branches(program);
  for_each_nest(program.body, [&](Nest& nest) { add_item_loop(program, nest, loops.vector_bytes); });
}

}  // namespace tensir::lower
