#include "lower/analysis/memory.h"

#include <fmt/format.h>

#include <climits>
#include <numeric>

#include "ir/limits.h"
#include "lower/analysis/lifetimes.h"
#include "lower/analysis/zeros.h"
#include "lower/loops/densify.h"
#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

// The caller's layout, with `spacing` scalars from one offset to the next.
void place_fixed(const Buffer& buffer, std::int64_t spacing, Placement& placement) {
  if (buffer.pattern) {
    placement.modes = {{{1, INT64_MAX, spacing}}};
    placement.scalars = std::ssize(buffer.pattern->entries) * spacing;
    return;
  }
  for (const std::int64_t stride : buffer.strides)
    placement.modes.push_back({{1, INT64_MAX, stride * spacing}});
  placement.scalars = ir::span({buffer.scalar, buffer.extents, buffer.strides, nullptr}) * spacing;
  if (buffer.argument != none) return;
  // In memory of our own, the last column has its padding too.
  for (std::size_t mode = 0; mode < buffer.strides.size(); ++mode)
    placement.scalars = std::max(placement.scalars, buffer.strides[mode] * buffer.extents[mode] * spacing);
}

// How much of each mode is alive at once.
std::vector<std::int64_t> live_extents(const Buffer& buffer, const Lifetime& lifetime) {
  std::vector<std::int64_t> extents = buffer.extents;
  if (buffer.home != Home::temporary) return extents;
  for (const Loop* loop : lifetime.private_to) {
    for (std::size_t mode = 0; mode < extents.size(); ++mode) {
      const bool follows = std::ranges::all_of(lifetime.uses, [&](const Lifetime::Use& use) {
        return use.access->coordinates[mode] == along(loop->axis);
      });
      if (follows) extents[mode] = std::min(extents[mode], loop->step);
    }
  }
  return extents;
}

// The mode along which vectors run goes first, padded to whole vectors.
void place_free(const Buffer& buffer, const Lifetime& lifetime, const std::vector<std::int64_t>& touched,
                Placement& placement) {
  std::vector<std::int64_t> extents = live_extents(buffer, lifetime);
  std::vector<std::size_t> order(extents.size());
  std::iota(order.begin(), order.end(), 0);
  int lanes = 1;
  for (const Lifetime::Use& use : lifetime.uses) {
    for (std::size_t mode = 0; mode < extents.size(); ++mode) {
      if (use.access->coordinates[mode].axes != along(use.nest->vector_axis).axes) continue;
      if (lanes == 1)
        std::rotate(order.begin(), order.begin() + static_cast<std::ptrdiff_t>(mode),
                    order.begin() + static_cast<std::ptrdiff_t>(mode) + 1);
      if (order[0] == mode) lanes = std::max(lanes, use.nest->lanes);
    }
  }
  placement.modes.resize(extents.size());
  for (const std::size_t mode : order) {
    const std::int64_t count = round_up(std::min(extents[mode], touched[mode]), mode == order[0] ? lanes : 1);
    placement.modes[mode] = {{1, touched[mode] < extents[mode] ? INT64_MAX : count, placement.scalars}};
    placement.scalars *= count;
  }
}

// One level for each of the reader's loops, so that it goes through memory in order.
void place_packed(const Buffer& buffer, const Lifetime& lifetime, Placement& placement) {
  const Lifetime::Use& reader = lifetime.uses.back();
  const Nest& nest = *reader.nest;
  const std::vector<AxisId> axes = axes_of(*reader.access);
  std::vector<std::int64_t> ranges = live_extents(buffer, lifetime);
  std::vector<const Loop*> loops = reader.shared_loops;
  for (const Loop& loop : nest.loops) loops.push_back(&loop);

  std::vector<std::pair<std::size_t, Level>> levels;  // slowest first
  const auto cut = [&](AxisId axis, std::int64_t step, std::int64_t lanes) {
    const auto mode = static_cast<std::size_t>(std::ranges::find(axes, axis) - axes.begin());
    if (mode == axes.size() || (step >= ranges[mode] && lanes == 1)) return;
    levels.push_back({mode, {step, round_up(ceil_div(ranges[mode], step), lanes), 0}});
    ranges[mode] = step;
  };
  for (const Loop* loop : loops) cut(loop->axis, loop->step, 1);
  for (const AxisId axis : nest.tile_order) {
    if (axis != nest.vector_axis) cut(axis, 1, 1);
  }
  cut(nest.vector_axis, 1, nest.lanes);
  placement.modes.resize(axes.size());
  for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
    level->second.stride = placement.scalars;
    placement.scalars *= level->second.count;
    placement.modes[level->first].push_back(level->second);
  }
}

Placement place(const Program& program, const Buffer& buffer, const Lifetime& lifetime,
                const std::vector<std::int64_t>& touched) {
  Placement placement;
  std::int64_t spacing = 1;
  if (const ir::GroupType* group = group_of(program, buffer)) {
    if (group->layout == ir::GroupLayout::interleaved) spacing = group->parameter;
    placement.items.stride = 1;
  } else if (buffer.varies) {
    spacing = block_items(program);
    for (const Loop* loop : lifetime.private_to) {
      if (loop->axis == program.item_axis) spacing = std::min(spacing, loop->step);
    }
    placement.items = {1, spacing, 1};
  }
  placement.scalars = spacing;
  if (buffer.home == Home::argument || !buffer.strides.empty()) {
    place_fixed(buffer, spacing, placement);
  } else if (buffer.packed && !lifetime.uses.empty()) {
    place_packed(buffer, lifetime, placement);
  } else {
    place_free(buffer, lifetime, touched, placement);
  }
  return placement;
}

bool needs_pool(const Program& program, const Lifetime& lifetime) {
  return std::ranges::any_of(lifetime.uses, [&](const Lifetime::Use& use) {
    const auto* sum = std::get_if<SumBody>(&use.nest->body);
    return sum == nullptr || use.nest->call || std::ranges::none_of(sum->terms, [&](const Term& term) {
             return std::ranges::any_of(term.inputs, [&](const Access& input) {
               return &input == use.access && is_inlined(program, term, input);
             });
           });
  });
}

void add_to_pool(const Buffer& buffer, Placement& placement, Pools& pools) {
  std::vector<ir::Number>& pool = pools[buffer.scalar];
  const std::int64_t size = ir::size_of(buffer.scalar);
  if (placement.scalars > ir::limits::constant_bytes / size) {
    throw ir::Error(
        fmt::format("this use of {} needs it stored with its zeros, which is past the limit of {} bytes",
                    buffer.name, ir::limits::constant_bytes));
  }
  const std::int64_t start = round_up(std::ssize(pool), cache_line / size);
  placement.start = start * size;
  pool.resize(start + placement.scalars, number_of(buffer.scalar, 0));
  std::vector<std::int64_t> indices(buffer.extents.size());
  buffer.data->for_each_entry([&](std::int64_t position, ir::Number value) {
    for (std::size_t mode = 0; mode < indices.size(); position /= buffer.extents[mode++])
      indices[mode] = position % buffer.extents[mode];
    pool[start + offset_of(buffer, placement, indices)] = value;
  });
}

// First fit in the order of birth, so that memory that is still in the cache is used again.
void share_workspace(const Program& program, const std::vector<Lifetime>& lifetimes, bool own,
                     Memory& memory) {
  const std::int64_t base = memory.workspace_bytes;
  std::vector<BufferId> temporaries;
  for (BufferId id = 0; id < std::ssize(program.buffers); ++id) {
    const Buffer& buffer = program.buffers[id];
    if (buffer.home == Home::temporary && !buffer.is_lookup &&
        (lifetimes[id].first != none || buffer.spans_items) && memory.buffers[id].is_own == own)
      temporaries.push_back(id);
  }
  const auto life_of = [&](BufferId id) {
    return program.buffers[id].is_invariant || program.buffers[id].spans_items
               ? std::pair(INT_MIN, INT_MAX)
               : std::pair(lifetimes[id].first, lifetimes[id].last);
  };
  std::ranges::stable_sort(temporaries, {}, [&](BufferId id) { return life_of(id).first; });
  struct Block {
    std::int64_t end;
    int last;
  };
  std::map<std::int64_t, Block> taken;
  for (const BufferId id : temporaries) {
    std::erase_if(taken, [&](const auto& block) { return block.second.last < life_of(id).first; });
    const std::int64_t scalars = std::max<std::int64_t>(memory.buffers[id].scalars, 1);
    const std::int64_t bytes = round_up(scalars * ir::size_of(program.buffers[id].scalar), cache_line);
    std::int64_t start = base;
    for (const auto& block : taken) {
      if (start + bytes <= block.first) break;
      start = block.second.end;
    }
    taken[start] = {start + bytes, life_of(id).second};
    memory.buffers[id].start = start;
    memory.workspace_bytes = std::max(memory.workspace_bytes, start + bytes);
  }
}

}  // namespace

Memory plan_memory(const Program& program, const TouchedExtents& touched) {
  const std::vector<Lifetime> lifetimes = find_lifetimes(program);
  std::vector<const Transfer*> transfers;
  for_each_statement(program.body, [&](const Statement& statement) {
    if (const auto* transfer = std::get_if<Transfer>(&statement.node)) transfers.push_back(transfer);
  });
  Memory memory;
  for (BufferId id = 0; id < std::ssize(program.buffers); ++id) {
    const Buffer& buffer = program.buffers[id];
    memory.buffers.push_back(
        place(program, buffer, lifetimes[id], touched.contains(id) ? touched.at(id) : buffer.extents));
    memory.buffers[id].is_own =
        buffer.home == Home::temporary && std::ranges::any_of(lifetimes[id].private_to, &Loop::parallel);
    const auto gathers = [&](const Transfer* transfer) { return transfer->home.buffer == id; };
    if (buffer.data && (needs_pool(program, lifetimes[id]) || std::ranges::any_of(transfers, gathers)))
      add_to_pool(buffer, memory.buffers[id], memory.pools);
  }
  share_workspace(program, lifetimes, true, memory);
  memory.own_bytes = memory.workspace_bytes;
  share_workspace(program, lifetimes, false, memory);
  memory.spare = memory.workspace_bytes;
  for (const Transfer* transfer : transfers) {
    if (!writes_to_spare(program, *transfer)) continue;
    const BufferId group = transfer->home.buffer;
    const std::int64_t bytes = memory.buffers[group].scalars * ir::size_of(program.buffers[group].scalar);
    memory.workspace_bytes = std::max(memory.workspace_bytes, memory.spare + round_up(bytes, cache_line));
  }
  return memory;
}

std::int64_t offset_of(const Buffer& buffer, const Placement& placement,
                       const std::vector<std::int64_t>& indices) {
  if (buffer.pattern) {
    const std::int64_t entry = pattern_offset(*buffer.pattern, indices[0], indices[1]);
    return entry == none ? none : entry * placement.modes[0][0].stride;
  }
  std::int64_t offset = 0;
  for (std::size_t mode = 0; mode < indices.size(); ++mode) {
    for (const Level& level : placement.modes[mode])
      offset += indices[mode] / level.divisor % level.count * level.stride;
  }
  return offset;
}

bool holds(const Program& program, const Memory& memory, BufferId temporary, std::int64_t byte) {
  const Placement& placement = memory.buffers[temporary];
  return byte >= placement.start &&
         byte < placement.start + placement.scalars * ir::size_of(program.buffers[temporary].scalar);
}

bool writes_to_spare(const Program& program, const Transfer& transfer) {
  return transfer.direction != Transfer::Direction::in && transfer.mask == none && is_static(transfer.home) &&
         !program.buffers[transfer.home.buffer].shifted;
}

bool is_inlined(const Program& program, const Term& term, const Access& input) {
  const auto is_known = [&](const Access& access) {
    const Buffer& buffer = program.buffers[access.buffer];
    return buffer.data && !buffer.stored_dense && is_static(access);
  };
  if (!is_known(input)) return false;
  std::vector<std::vector<AxisId>> visited;
  for (const Access& other : term.inputs) {
    if (is_known(other) || program.buffers[other.buffer].pattern) visited.push_back(axes_of(other));
  }
  return can_visit(program, visited);
}

}  // namespace tensir::lower
