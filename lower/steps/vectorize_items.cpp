// Runs a block of items at once, one in each lane.
#include "lower/steps/vectorize_items.h"

#include <bit>

#include "lower/analysis/zeros.h"
#include "lower/steps/request.h"

namespace tensir::lower {
namespace {

constexpr std::int64_t most_items = 64;

void require_lockstep(const Program& program) {
  for (const Buffer& buffer : program.buffers) {
    if (buffer.item != none) refuse("{} is another item than the current one", buffer.name);
    if (buffer.shifted) refuse("the items of {} are taken at an offset", buffer.name);
    const ir::GroupType* group = group_of(program, buffer);
    if (group != nullptr && std::max(ir::span(group->item), entry_count(buffer)) > most_tracked_entries) {
      refuse("an item of {} has more than {} scalars", buffer.name, most_tracked_entries);
    }
  }
  const auto require_uniform = [&](BufferId id, std::string_view role) {
    const Buffer& buffer = program.buffers[id];
    if (buffer.varies) refuse("the {} {} may differ from item to item", role, buffer.name);
  };
  for_each_statement(program.body, [&](const Statement& statement) {
    if (const auto* branch = std::get_if<Branch>(&statement.node))
      require_uniform(branch->condition, "condition");
  });
  for_each_nest(program.body, [&](const Nest& nest) {
    if (nest.vector_axis != none) refuse("{} is vectorized along a mode already", nest.name);
    for_each_access(nest, [&](const Access& access) {
      if (program.buffers[access.buffer].packed) refuse("put this step before 'pack'");
      for (const Coordinate& coordinate : access.coordinates) {
        for (const auto& term : coordinate.scalars) require_uniform(term.first, "index");
      }
    });
  });
}

// Then the copy can start from zero and be added on the way out, which saves transposing the group in.
bool is_only_added_to(const Program& program, BufferId id) {
  bool only_added = true;
  for (const Statement& statement : program.body) {
    const Effects effects = effects_of(program, statement);
    const auto* nest = std::get_if<Nest>(&statement.node);
    const auto* sum = nest != nullptr ? std::get_if<SumBody>(&nest->body) : nullptr;
    const bool adds = sum != nullptr && is_literal(sum->beta, 1) && sum->type == program.buffers[id].scalar &&
                      is_static(nest->result);
    only_added = only_added && !effects.reads.contains(id) && (adds || !effects.writes.contains(id));
  }
  return only_added;
}

void stage(Program& program, BufferId id) {
  std::optional<std::ptrdiff_t> first_use;
  std::optional<std::ptrdiff_t> last_write;
  for (std::ptrdiff_t i = 0; i < std::ssize(program.body); ++i) {
    const Effects effects = effects_of(program, program.body[i]);
    if (effects.writes.contains(id)) last_write = i;
    if (!first_use && (last_write || effects.reads.contains(id))) first_use = i;
  }
  if (!first_use) return;
  const bool adds = is_only_added_to(program, id);
  Buffer staged = program.buffers[id];
  staged.name += "/block";
  staged.home = Home::temporary;
  const BufferId copy = add_buffer(program, staged);
  for_each_nest(program.body, [&](Nest& nest) {
    for_each_access(nest,
                    [&](Access& access) { access.buffer = access.buffer == id ? copy : access.buffer; });
  });
  const auto transfer = [&](std::ptrdiff_t position, Transfer::Direction direction) {
    program.body.insert(program.body.begin() + position,
                        make_statement(program, Transfer{direction, id, copy}));
  };
  if (last_write) transfer(*last_write + 1, adds ? Transfer::Direction::add : Transfer::Direction::out);
  if (!adds) transfer(*first_use, Transfer::Direction::in);
}

}  // namespace

void add_item_loop(const Program& program, Nest& nest, int vector_bytes) {
  if (program.item_axis == none || !program.buffers[nest.result.buffer].varies) return;
  const std::int64_t lanes =
      std::min<std::int64_t>(block_items(program), vector_bytes / widest_scalar(program, nest));
  const auto position = static_cast<std::ptrdiff_t>(first_register_loop(program, nest));
  nest.loops.insert(nest.loops.begin() + position, {"items", program.item_axis, lanes});
  nest.tile_order.push_back(program.item_axis);
  nest.vector_axis = program.item_axis;
  nest.lanes = static_cast<int>(lanes);
}

void vectorize_items(Request& request) {
  Program& program = request.program;
  const std::int64_t items = request.number();
  if (items < 2 || items > most_items || !std::has_single_bit(static_cast<std::uint64_t>(items))) {
    refuse("the count must be a power of two from 2 to {}", most_items);
  }
  if (program.item_axis != none) refuse("the items are vectorized already");
  std::vector<BufferId> groups;
  for (BufferId id = 0; id < std::ssize(program.buffers); ++id) {
    if (group_of(program, program.buffers[id]) != nullptr) groups.push_back(id);
  }
  if (groups.empty()) refuse("@{} has no group, and so no items", program.name);
  require_lockstep(program);

  program.item_axis = add_axis(program, items);
  for (const BufferId id : groups) {
    const ir::GroupType& group = *group_of(program, program.buffers[id]);
    const bool fits = group.layout == ir::GroupLayout::interleaved && group.parameter % items == 0;
    if (fits && program.interleave == 0) program.interleave = group.parameter;
    if (!fits || group.parameter != program.interleave) stage(program, id);
  }
  for_each_nest(program.body, [&](Nest& nest) { add_item_loop(program, nest, request.vector_bytes); });
}

}  // namespace tensir::lower
