#include "lower/loops/queries.h"

namespace tensir::lower {

namespace {

// Calls visit(buffer, whether it is written).
template <class Visit>
void for_each_own_effect(const Program& program, const Statement& statement, Visit&& visit) {
  const auto read = [&](BufferId id) {
    if (id != none) visit(id, false);
  };
  const auto read_indices = [&](const Access& access) {
    read(program.buffers[access.buffer].item);
    for (const Coordinate& coordinate : access.coordinates) {
      for (const auto& term : coordinate.scalars) read(term.first);
    }
  };
  std::visit(Overloaded{[&](const Nest& nest) {
                          for_each_result(nest, [&](const Access& result) { visit(result.buffer, true); });
                          for_each_access(nest, read_indices);
                          read(nest.mask);
                          for_each_input(nest, [&](const Access& input) { read(input.buffer); });
                        },
                        [](const Band&) {}, [&](const Repeat& repeat) { visit(repeat.counter, true); },
                        [&](const Branch& branch) { read(branch.condition); },
                        [&](const Transfer& transfer) {
                          const bool in = transfer.direction == Transfer::Direction::in;
                          read((in ? transfer.home : transfer.copy).buffer);
                          visit((in ? transfer.copy : transfer.home).buffer, true);
                          read_indices(transfer.home);
                          read(transfer.mask);
                        }},
             statement.node);
}

template <class Visit>
void for_each_effect(const Program& program, const Statement& statement, Visit&& visit) {
  walk(statement, [&](const Statement& inner) { for_each_own_effect(program, inner, visit); });
}

}  // namespace

AxisId add_axis(Program& program, std::int64_t extent) {
  program.extents.push_back(extent);
  return static_cast<AxisId>(program.extents.size()) - 1;
}

BufferId add_buffer(Program& program, Buffer buffer) {
  program.buffers.push_back(std::move(buffer));
  return static_cast<BufferId>(program.buffers.size()) - 1;
}

Statement make_statement(Program& program, decltype(Statement::node) node) {
  return {program.next_statement++, std::move(node)};
}

Nest make_nest(std::string name, Access result, decltype(Nest::body) body, const std::vector<AxisId>& axes,
               const std::vector<std::string>& names) {
  Nest nest{std::move(name), std::move(result), std::move(body)};
  const std::vector<AxisId> result_axes = axes_of(nest.result);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    nest.loops.push_back({names[i], axes[i]});
    if (contains(result_axes, axes[i])) nest.tile_order.push_back(axes[i]);
  }
  return nest;
}

SumBody copy_of(Access source, ir::ScalarType type) {
  return {type, number_of(type, 0), {{number_of(type, 1), {std::move(source)}}}};
}

bool uses(const Program& program, const Access& access, AxisId axis) {
  if (axis == none) return false;
  if (axis == program.item_axis) return program.buffers[access.buffer].varies;
  for (const Coordinate& coordinate : access.coordinates) {
    for (const auto& term : coordinate.axes) {
      if (term.first == axis) return true;
    }
  }
  return false;
}

bool uses(const Program& program, const Term& term, AxisId axis) {
  return std::ranges::any_of(term.inputs, [&](const Access& input) { return uses(program, input, axis); });
}

bool reads(const Nest& nest, BufferId id) {
  bool found = false;
  for_each_input(nest, [&](const Access& input) { found = found || input.buffer == id; });
  return found;
}

std::int64_t stride_along(const Program& program, const Access& access, AxisId axis) {
  return stride_along(program, program.buffers[access.buffer], access, axis);
}

std::int64_t stride_along(const Program& program, const Buffer& buffer, const Access& access, AxisId axis) {
  std::int64_t stride = 0;
  std::int64_t packed = 1;
  for (std::size_t mode = 0; mode < access.coordinates.size(); packed *= buffer.extents[mode++]) {
    for (const auto& term : access.coordinates[mode].axes) {
      if (term.first == axis)
        stride += term.second * (buffer.strides.empty() ? packed : buffer.strides[mode]);
    }
  }
  const ir::GroupType* group = group_of(program, buffer);
  return group != nullptr && group->layout == ir::GroupLayout::interleaved ? stride * group->parameter
                                                                           : stride;
}

Access with_axes(Access access, const std::vector<AxisId>& axes) {
  const std::vector<AxisId> own = axes_of(access);
  for (Coordinate& coordinate : access.coordinates) {
    for (auto& term : coordinate.axes) term.first = axes[std::ranges::find(own, term.first) - own.begin()];
  }
  return access;
}

bool have_same_entries(const Program& program, const Access& a, const Access& b) {
  const auto extent = [&](AxisId axis) { return program.extents[axis]; };
  return std::ranges::equal(axes_of(a), axes_of(b), {}, extent, extent) && with_axes(b, axes_of(a)) == a;
}

bool is_result_of(const Nest& nest, const Access& access) {
  bool found = false;
  for_each_result(nest, [&](const Access& result) { found = found || &result == &access; });
  return found;
}

bool writes_to(const Nest& nest, BufferId id) {
  return nest.result.buffer == id || std::ranges::count(nest.more_results, id, &Access::buffer) > 0;
}

BufferId lookup_in(const Program& program, const Access& access) {
  for (const Coordinate& coordinate : access.coordinates) {
    for (const auto& term : coordinate.scalars) {
      if (program.buffers[term.first].is_lookup) return term.first;
    }
  }
  return none;
}

const Access* access_by_lane(const Program& program, const Nest& nest) {
  const auto* map = std::get_if<MapBody>(&nest.body);
  if (map == nullptr) return nullptr;
  if (nest.fold) {
    const bool is_shared = is_shared_result(program.parameters, program.buffers[nest.result.buffer]);
    return is_shared || lookup_in(program, nest.result) != none ? &nest.result : nullptr;
  }
  const auto* source = std::get_if<Access>(&map->values.back().source);
  return source != nullptr && lookup_in(program, *source) != none ? source : nullptr;
}

bool is_reduction(const Program& program, const Nest& nest, AxisId axis) {
  const auto* sum = std::get_if<SumBody>(&nest.body);
  return sum != nullptr && !uses(program, nest.result, axis) &&
         std::ranges::any_of(sum->terms, [&](const Term& term) { return uses(program, term, axis); });
}

std::size_t first_register_loop(const Program& program, const Nest& nest) {
  std::size_t first = nest.loops.size();
  while (first > 0 && is_reduction(program, nest, nest.loops[first - 1].axis)) --first;
  return first;
}

int widest_scalar(const Program& program, const Nest& nest) {
  int bytes = ir::size_of(program.buffers[nest.result.buffer].scalar);
  std::visit(Overloaded{[&](const SumBody& sum) { bytes = std::max(bytes, ir::size_of(sum.type)); },
                        [&](const MapBody& map) {
                          for (const auto& value : map.values)
                            bytes = std::max(bytes, ir::size_of(value.type));
                        }},
             nest.body);
  return bytes;
}

bool has_items(const Program& program) {
  return std::ranges::any_of(program.parameters, [](const Parameter& parameter) {
    return std::holds_alternative<ir::GroupType>(parameter.type);
  });
}

std::int64_t block_items(const Program& program) {
  return program.item_axis == none ? 1 : program.extents[program.item_axis];
}

const ir::GroupType* group_of(const Program& program, const Buffer& buffer) {
  if (buffer.home != Home::argument) return nullptr;
  return std::get_if<ir::GroupType>(&program.parameters[buffer.argument].type);
}

bool is_in_place(const Program& program, const Buffer& buffer) {
  const ir::GroupType* group = group_of(program, buffer);
  if (group == nullptr || buffer.item != none) return false;
  // Single scalars one after the other are interleaved at any width.
  if (group->layout == ir::GroupLayout::distance)
    return program.item_axis != none && group->parameter == 1 && ir::span(group->item) == 1 &&
           !buffer.shifted;
  return group->layout == ir::GroupLayout::interleaved && group->parameter == program.interleave;
}

Effects own_effects(const Program& program, const Statement& statement) {
  Effects effects;
  for_each_own_effect(program, statement, [&](BufferId id, bool writes) {
    (writes ? effects.writes : effects.reads).insert(id);
  });
  return effects;
}

Effects effects_of(const Program& program, const Statement& statement) {
  Effects effects;
  for_each_effect(program, statement,
                  [&](BufferId id, bool writes) { (writes ? effects.writes : effects.reads).insert(id); });
  return effects;
}

BufferId conflict(const Program& program, const Effects& effects, const Statement& statement) {
  BufferId found = none;
  for_each_effect(program, statement, [&](BufferId id, bool writes) {
    if (found == none && (effects.writes.contains(id) || (writes && effects.reads.contains(id)))) found = id;
  });
  return found;
}

bool may_use(const Statement& statement, BufferId id) {
  bool found = false;
  walk(statement, [&](const Statement& inner) {
    if (const auto* nest = std::get_if<Nest>(&inner.node))
      for_each_access(*nest, [&](const Access& access) { found = found || access.buffer == id; });
  });
  return found;
}

bool always_uses(const Program& program, const Statements& statements, BufferId id) {
  return std::ranges::any_of(statements, [&](const Statement& statement) {
    if (const auto* branch = std::get_if<Branch>(&statement.node))
      return always_uses(program, branch->then_body, id) && always_uses(program, branch->else_body, id);
    const auto* repeat = std::get_if<Repeat>(&statement.node);
    if (repeat == nullptr) return may_use(statement, id);
    return repeat->begin < repeat->end && always_uses(program, repeat->body, id) &&
           !effects_of(program, statement).writes.contains(program.buffers[id].item);
  });
}

void replace_axis(Nest& nest, AxisId from, AxisId to) {
  const auto replace = [&](AxisId& axis) { axis = axis == from ? to : axis; };
  for_each_access(nest, [&](Access& access) {
    for (Coordinate& coordinate : access.coordinates) {
      for (auto& term : coordinate.axes) replace(term.first);
    }
  });
  for (Loop& loop : nest.loops) replace(loop.axis);
  for (AxisId& axis : nest.tile_order) replace(axis);
  replace(nest.vector_axis);
  replace(nest.clustered);
}

void flatten(Program& program, BufferId id) {
  Buffer& buffer = program.buffers[id];
  if (buffer.strides == std::vector<std::int64_t>{1}) return;
  ir::MemrefType type = ir::packed_memref(buffer.scalar, buffer.extents);
  if (!buffer.strides.empty()) type.strides = buffer.strides;
  for_each_access_in(program.body, [&](Access& access) {
    if (access.buffer != id) return;
    Coordinate flat;
    for (std::size_t mode = 0; mode < access.coordinates.size(); ++mode) {
      const Coordinate& coordinate = access.coordinates[mode];
      const std::int64_t stride = type.strides[mode];
      flat.offset += coordinate.offset * stride;
      for (const auto& term : coordinate.axes) flat.axes.emplace_back(term.first, term.second * stride);
      for (const auto& term : coordinate.scalars) flat.scalars.emplace_back(term.first, term.second * stride);
    }
    access.coordinates = {flat};
  });
  buffer.extents = {ir::span(type)};
  buffer.strides = {1};
}

}  // namespace tensir::lower
