// Works on a copy of an argument, so that threads can move it in the order of memory and use it in any other.
#include <array>
#include <numeric>

#include "lower/device/device_kinds.h"
#include "lower/loops/rewriter.h"

namespace tensir::lower {
namespace {

using Bounds = std::vector<std::pair<std::int64_t, std::int64_t>>;  // half-open, for each mode

void require_stageable(const Program& program, const Buffer& buffer) {
  if (buffer.home != Home::argument || buffer.item != none || buffer.extents.empty())
    refuse("{} is not a tensor among the arguments", buffer.name);
  const ir::GroupType* group = group_of(program, buffer);
  if (group == nullptr && has_items(program)) refuse("{} is the same for all items", buffer.name);
  const ir::MemrefType& type =
      group != nullptr ? group->item : std::get<ir::MemrefType>(program.parameters[buffer.argument].type);
  if (type.pattern) refuse("{} is sparse", buffer.name);
  if (type.is_open) refuse("only the caller knows the size of {}", buffer.name);
  if (buffer.shifted) refuse("{} is reached at an offset", buffer.name);
  if (entry_count(buffer) != ir::entry_count(type)) refuse("{} is reshaped and has gaps", buffer.name);
}

Bounds written_bounds(const Program& program, BufferId id) {
  const Buffer& buffer = program.buffers[id];
  Bounds bounds(buffer.extents.size(), {INT64_MAX, 0});
  const auto cover = [&](const Access& result) {
    if (result.buffer != id) return;
    for (std::size_t mode = 0; mode < bounds.size(); ++mode) {
      const Coordinate& coordinate = result.coordinates[mode];
      std::int64_t end = coordinate.offset + 1;
      for (const auto& term : coordinate.axes) end += (program.extents[term.first] - 1) * term.second;
      const bool known = coordinate.scalars.empty();
      bounds[mode] = {std::min(bounds[mode].first, known ? coordinate.offset : 0),
                      std::max(bounds[mode].second, known ? end : buffer.extents[mode])};
    }
  };
  for_each_nest(program.body, [&](const Nest& nest) { for_each_result(nest, cover); });
  return bounds;
}

// Its loops follow the argument's memory.
Statement staging_copy(Program& program, BufferId argument, BufferId copy, const Bounds& bounds, bool in) {
  const Buffer& buffer = program.buffers[argument];
  Access to{in ? copy : argument, {}};
  for (const auto& range : bounds)
    to.coordinates.push_back({range.first, {{add_axis(program, range.second - range.first), 1}}, {}});
  std::vector<std::size_t> order(bounds.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater<>(), [&](std::size_t mode) { return buffer.strides[mode]; });
  std::vector<AxisId> axes;
  std::vector<std::string> names;
  for (const std::size_t mode : order) {
    axes.push_back(to.coordinates[mode].axes[0].first);
    names.push_back(fmt::format("m{}", mode));
  }
  const MapBody body{{{buffer.scalar, Access{in ? argument : copy, to.coordinates}}}};
  return make_statement(program, make_nest(buffer.name + (in ? "/in" : "/out"), to, body, axes, names));
}

// The positions at the top level of the first statement that uses the buffer, and of the last that writes it.
std::pair<std::ptrdiff_t, std::ptrdiff_t> first_use_and_last_write(const Program& program, BufferId id) {
  std::ptrdiff_t first_use = none;
  std::ptrdiff_t last_write = none;
  for (std::ptrdiff_t i = 0; i < std::ssize(program.body); ++i) {
    const Effects effects = effects_of(program, program.body[i]);
    if (effects.writes.contains(id)) last_write = i;
    if (first_use == none && (last_write != none || effects.reads.contains(id))) first_use = i;
  }
  return {first_use, last_write};
}

Rewrite redirect(BufferId from, BufferId to) {
  return [=](Program& /*program*/, const Statement& statement) -> std::optional<Statements> {
    if (!may_use(statement, from)) return std::nullopt;
    Nest nest = std::get<Nest>(statement.node);
    for_each_access(nest,
                    [&](Access& access) { access.buffer = access.buffer == from ? to : access.buffer; });
    return Statements{{statement.id, std::move(nest)}};
  };
}

std::set<StatementId> nests_that_use(const Program& program, BufferId id) {
  std::set<StatementId> users;
  for_each_statement(program.body, [&](const Statement& statement) {
    if (std::holds_alternative<Nest>(statement.node) && may_use(statement, id)) users.insert(statement.id);
  });
  return users;
}

void stage_argument(Program& program, BufferId id) {
  const Buffer original = program.buffers[id];
  const auto [first_use, last_write] = first_use_and_last_write(program, id);
  const Bounds written = written_bounds(program, id);
  Buffer staged{original.name + "/staged", original.scalar, Home::temporary, original.extents};
  staged.varies = true;
  const BufferId copy = add_buffer(program, std::move(staged));
  rewrite_statements(program, nests_that_use(program, id), std::array{redirect(id, copy)});
  if (last_write != none)
    program.body.insert(program.body.begin() + last_write + 1,
                        staging_copy(program, id, copy, written, false));
  // What nothing demands is left out later.
  Bounds whole;
  for (const std::int64_t extent : original.extents) whole.emplace_back(0, extent);
  program.body.insert(program.body.begin() + first_use, staging_copy(program, id, copy, whole, true));
}

}  // namespace

void check(const DeviceLoops& loops, const step::Stage& step) {
  const Program& program = loops.program;
  std::set<BufferId> named;
  for (const std::string& name : step.arguments) {
    const BufferId id = find_buffer(program, name);
    require_stageable(program, program.buffers[id]);
    if (!named.insert(id).second || std::ranges::count(program.buffers, name + "/staged", &Buffer::name) > 0)
      refuse("{} is staged already", name);
    if (first_use_and_last_write(program, id).first == none) refuse("nothing uses the current {}", name);
    const ir::GroupType* group = group_of(program, program.buffers[id]);
    if (group != nullptr && group->layout == ir::GroupLayout::pointers &&
        !always_uses(program, program.body, id))
      refuse("an item may not use {}, and its pointer may then be anything", name);
  }
}

void apply(DeviceLoops& loops, const step::Stage& step) {
  for (const std::string& name : step.arguments)
    stage_argument(loops.program, find_buffer(loops.program, name));
}

}  // namespace tensir::lower
