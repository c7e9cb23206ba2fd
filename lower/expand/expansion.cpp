#include "lower/expand/expansion.h"

#include <fmt/format.h>

#include <span>

namespace tensir::lower {
namespace {

bool may_reach(const Program& program, const Coordinate& coordinate, std::int64_t index) {
  std::int64_t last = coordinate.offset;
  for (const auto& [axis, factor] : coordinate.axes)
    last += (program.extents[axis] - 1) * std::max<std::int64_t>(factor, 0);
  return last >= index || !coordinate.scalars.empty();
}

// Then each product has a factor whose idle lanes are zero.
bool pads_with_zeros(const Program& program, const Nest& nest, std::size_t mode) {
  const auto* sum = std::get_if<SumBody>(&nest.body);
  const AxisId axis = nest.vector_axis;
  if (sum == nullptr || nest.call || axis == none || axis == nest.clustered) return false;
  const auto moves_along = [&](const Coordinate& coordinate) {
    return std::ranges::any_of(coordinate.axes, [&](const auto& term) { return term.first == axis; });
  };
  const Coordinate& own = nest.result.coordinates[mode];
  return own.axes == along(axis).axes && own.scalars.empty() &&
         std::ranges::count_if(nest.result.coordinates, moves_along) == 1 &&
         std::ranges::all_of(sum->terms, [&](const Term& term) { return uses(program, term, axis); });
}

// The index up to which a mode of a temporary has zeros after its last entry, once that entry is written.
std::int64_t end_of_zero_padding(const Program& program, const Memory& memory, BufferId id, std::size_t mode,
                                 const std::vector<const Nest*>& writers) {
  const std::int64_t extent = program.buffers[id].extents[mode];
  const std::int64_t room = memory.buffers[id].modes[mode][0].count;
  std::int64_t end = INT64_MAX;
  for (const Nest* writer : writers) {
    const Nest& nest = *writer;
    if (!nest.more_results.empty()) return extent;
    if (!may_reach(program, nest.result.coordinates[mode], extent - 1)) continue;
    std::int64_t written = extent;
    if (pads_with_zeros(program, nest, mode)) {
      const std::int64_t last_vector = nest.result.coordinates[mode].offset +
                                       (program.extents[nest.vector_axis] - 1) / nest.lanes * nest.lanes;
      if (last_vector % room + nest.lanes <= room) written = last_vector + nest.lanes;
    }
    end = std::min(end, written);
  }
  return end == INT64_MAX ? extent : end;
}

}  // namespace

Expansion::Expansion(const Program& expanded, const Zeros& known_zeros, const Memory& planned, int width,
                     int registers)
    : program(expanded),
      zeros(known_zeros),
      memory(planned),
      vector_bytes(width),
      vector_registers(registers),
      accesses(expanded.buffers.size()),
      point(expanded.extents.size()),
      next_variable(given::argument(static_cast<int>(expanded.parameters.size()))) {
  for (const std::int64_t extent : program.extents) ranges.push_back({0, extent});
  for_each_access_in(program.body, [&](const Access& access) { ++accesses[access.buffer]; });
  for_each_nest(program.body, [&](const Nest& nest) {
    for_each_result(nest, [&](const Access& result) { writers_[result.buffer].push_back(&nest); });
  });
}

Var Expansion::fresh() {
  constexpr std::int64_t most = 4'000'000;
  if (++variables_made_ > most) {
    throw ir::Error(
        fmt::format("@{} would be written out to more than {} operations; unroll less, or store large "
                    "constants dense",
                    program.name, most));
  }
  return next_variable++;
}

void Expansion::enter(AxisId axis, Range range) {
  ranges[axis] = range;
  point[axis] = range.begin;
}

void Expansion::start_anew(const Statement& statement) {
  variables_made_ = 0;
  const auto enter_whole = [&](AxisId axis) { enter(axis, {0, program.extents[axis]}); };
  if (program.item_axis != none) enter_whole(program.item_axis);
  const std::span alone(&statement, 1);
  for_each_access_in(alone,
                     [&](const Access& access) { std::ranges::for_each(axes_of(access), enter_whole); });
}

Index Expansion::current_item() const {
  Index item{0, {{given::item, 1}}};
  if (pass_ != none) item.terms.emplace_back(pass_, block_items(program));
  return item;
}

void Expansion::point_to_items(Block& block, Var pass) {
  pass_ = pass;
  // A group that is read only through `at` may have fewer items than the call.
  std::set<BufferId> used;
  for_each_statement(program.body, [&](const Statement& statement) {
    Effects effects = own_effects(program, statement);
    used.merge(effects.reads);
    used.merge(effects.writes);
  });
  for (const BufferId id : used) {
    const Buffer& buffer = program.buffers[id];
    if (buffer.home != Home::argument || buffer.item != none) continue;
    const ir::GroupType* group = group_of(program, buffer);
    if (group == nullptr) {
      pointers_[id] = given::argument(buffer.argument);
    } else if (program.item_axis == none) {
      block.push_back({ItemPointer{pointers_[id] = fresh(), buffer.argument, current_item()}});
    } else if (is_in_place(program, buffer)) {
      Address first{given::block(buffer.argument), {}};
      if (pass != none)
        first.bytes.terms.emplace_back(pass, block_items(program) * ir::size_of(buffer.scalar));
      block.push_back({Pointer{pointers_[id] = fresh(), first}});
    }
  }
}

void Expansion::load_indices(Block& block, const Nest& nest) {
  index_values_.clear();
  const auto index_value = [&](BufferId id) {
    if (!index_values_.contains(id)) {
      const Var value = load(block, {id, {}}, {});
      index_values_[id] = convert(block, value, {program.buffers[id].scalar, 1}, ir::ScalarType::i64);
    }
    return index_values_[id];
  };
  for_each_access(nest, [&](const Access& access) {
    const Buffer& buffer = program.buffers[access.buffer];
    if (buffer.item != none) {
      const Index item{0, {{index_value(buffer.item), 1}}};
      block.push_back({ItemPointer{pointers_[access.buffer] = fresh(), buffer.argument, item}});
    }
    for (const Coordinate& coordinate : access.coordinates) {
      for (const auto& term : coordinate.scalars) {
        if (!program.buffers[term.first].is_lookup) index_value(term.first);
      }
    }
  });
}

const std::vector<std::int64_t>& Expansion::indices_of(const Access& access) {
  indices_.clear();
  for (const Coordinate& coordinate : access.coordinates) {
    std::int64_t& index = indices_.emplace_back(coordinate.offset);
    for (const auto& term : coordinate.axes) index += point[term.first] * term.second;
  }
  return indices_;
}

ir::ScalarType Expansion::stored_type(const Access& access) const {
  const ir::ScalarType type = program.buffers[access.buffer].scalar;
  return type == ir::ScalarType::truth ? ir::ScalarType::i8 : type;
}

std::int64_t Expansion::offset_at(const Access& access, AxisId axis, std::int64_t ahead) {
  const Buffer& buffer = program.buffers[access.buffer];
  const Placement& placement = memory.buffers[access.buffer];
  if (axis != none) point[axis] += ahead;
  std::int64_t offset = offset_of(buffer, placement, indices_of(access));
  if (offset != none && buffer.varies && program.item_axis != none) {
    offset += point[program.item_axis] % placement.items.count;
  }
  if (axis != none) point[axis] -= ahead;
  return offset;
}

Address Expansion::start_of(BufferId id) const {
  const Buffer& buffer = program.buffers[id];
  return {buffer.home == Home::temporary  ? (memory.buffers[id].is_own ? given::own : given::workspace)
          : buffer.home == Home::constant ? given::pool(buffer.scalar)
                                          : pointers_.at(id),
          {memory.buffers[id].start, {}}};
}

// Whether the lanes past the last index fall on padding of our own, which holds zeros if the shape needs
// that.
bool Expansion::has_padding(const Access& access, VectorShape shape) {
  const Buffer& buffer = program.buffers[access.buffer];
  if (buffer.home == Home::argument || !buffer.strides.empty()) return false;
  for (std::size_t mode = 0; mode < access.coordinates.size(); ++mode) {
    const Coordinate& coordinate = access.coordinates[mode];
    if (coordinate.axes.size() != 1 || coordinate.axes[0].first != shape.axis || !coordinate.scalars.empty())
      continue;
    const std::int64_t index = indices_of(access)[mode];
    const std::vector<Level>& levels = memory.buffers[access.buffer].modes[mode];
    const auto moves_along = [&](const Coordinate& other) {
      return std::ranges::any_of(other.axes, [&](const auto& term) { return term.first == shape.axis; });
    };
    const bool fits = coordinate.axes[0].second == 1 &&
                      std::ranges::count_if(access.coordinates, moves_along) == 1 && !levels.empty() &&
                      levels[0].divisor == 1 && levels[0].stride == 1 &&
                      index + shape.count == buffer.extents[mode] &&
                      index % levels[0].count + shape.lanes <= levels[0].count;
    if (!fits || shape.takes_any_idle_lanes || buffer.home == Home::constant) return fits;
    const auto [end, is_new] = ends_of_zero_padding_.try_emplace({access.buffer, mode});
    if (is_new)
      end->second = end_of_zero_padding(program, memory, access.buffer, mode, writers_[access.buffer]);
    return index + shape.lanes <= end->second;
  }
  return false;
}

std::optional<std::pair<Address, Lanes>> Expansion::locate(const Access& access, VectorShape shape) {
  const Buffer& buffer = program.buffers[access.buffer];
  const Placement& placement = memory.buffers[access.buffer];
  const std::int64_t size = ir::size_of(buffer.scalar);
  const std::int64_t here = offset_at(access);
  std::int64_t first = here;
  Lanes lanes{shape.lanes == 1 ? Lanes::Kind::adjacent : Lanes::Kind::same};
  if (shape.axis == program.item_axis && uses(program, access, shape.axis)) {
    lanes = {Lanes::Kind::adjacent, shape.count};
  } else if (uses(program, access, shape.axis)) {
    lanes = {Lanes::Kind::adjacent, shape.count, std::vector<std::int64_t>(shape.lanes, Lanes::absent)};
    for (int lane = 0; lane < shape.count; ++lane) {
      const std::int64_t offset = offset_at(access, shape.axis, lane);
      if (first == none) first = offset;
      if (offset != none) lanes.offsets[lane] = offset - first;
      if (lanes.offsets[lane] != lane) lanes.kind = Lanes::Kind::scattered;
    }
    if (lanes.kind == Lanes::Kind::adjacent) {
      lanes.offsets.clear();
      if (shape.count < shape.lanes && has_padding(access, shape)) lanes.count = shape.lanes;
    }
  }
  if (first == none) return std::nullopt;

  Address address = start_of(access.buffer);
  address.bytes.offset += first * size;
  for (const Counted& loop : counted) {
    if (!uses(program, access, loop.axis)) continue;
    const std::int64_t stride = loop.axis == program.item_axis
                                    ? loop.step % placement.items.count
                                    : offset_at(access, loop.axis, loop.step) - here;
    if (stride != 0) address.bytes.terms.emplace_back(loop.counter, stride * size);
  }
  for (std::size_t mode = 0; mode < access.coordinates.size(); ++mode) {
    for (const auto& term : access.coordinates[mode].scalars) {
      address.bytes.terms.emplace_back(index_values_.at(term.first),
                                       term.second * placement.modes[mode][0].stride * size);
    }
  }
  return std::pair(std::move(address), std::move(lanes));
}

Var Expansion::load(Block& block, const Access& access, VectorShape shape, bool stable) {
  const ValueType type{stored_type(access), shape.lanes};
  auto place = locate(access, shape);
  if (!place) return literal(block, type, number_of(type.scalar, 0));
  const Var result = fresh();
  stable = stable && !written_in_hoisting_loop.contains(access.buffer);
  block.push_back({Load{result, type, std::move(place->first), std::move(place->second), stable}});
  const bool is_harmless = shape.takes_any_idle_lanes || !ir::is_float(type.scalar) ||
                           !program.buffers[access.buffer].varies || branch.harmless.contains(access.buffer);
  return is_harmless ? result : masked(block, result, type, shape, 0);
}

Var Expansion::load_mask(Block& block, BufferId mask, VectorShape shape, ir::ScalarType like) {
  return convert(block, load(block, {mask, {}}, shape), {program.buffers[mask].scalar, shape.lanes},
                 truth_for(like));
}

Var Expansion::masked(Block& block, Var value, ValueType type, VectorShape shape, int idle) {
  if (branch.mask == none || shape.axis != program.item_axis) return value;
  const Var mask = load_mask(block, branch.mask, shape, type.scalar);
  return compute(block, ir::ScalarOp::select, type, mask, value,
                 literal(block, type, number_of(type.scalar, idle)));
}

void Expansion::store(Block& block, const Access& access, VectorShape shape, Var value, ValueType type) {
  shape.takes_any_idle_lanes = true;
  auto place = locate(access, shape);
  if (!place) return;
  const Var stored = convert(block, value, type, stored_type(access));
  block.push_back(
      {Store{stored, {stored_type(access), shape.lanes}, std::move(place->first), std::move(place->second)}});
}

void Expansion::store_result(Block& block, const Nest& nest, const Access& result, VectorShape shape,
                             Var value, ValueType type) {
  if (nest.mask != none) {
    value = convert(block, value, type, stored_type(result));
    type.scalar = stored_type(result);
    const Var mask = load_mask(block, nest.mask, shape, type.scalar);
    shape.takes_any_idle_lanes = true;
    value = compute(block, ir::ScalarOp::select, type, mask, value, load(block, result, shape, false));
  }
  store(block, result, shape, value, type);
}

Var Expansion::convert(Block& block, Var value, ValueType from, ir::ScalarType to) {
  return from.scalar == to ? value : compute(block, ir::ScalarOp::cast, {to, from.lanes}, value);
}

Var Expansion::compute(Block& block, ir::ScalarOp op, ValueType type, Var a, Var b, Var c) {
  const Var result = fresh();
  block.push_back({Compute{result, type, op, {a, b, c}}});
  return result;
}

Var Expansion::value_of(Block& block, const Index& index) {
  Var sum = literal(block, {}, index.offset);
  for (const auto& term : index.terms)
    sum = compute(block, ir::ScalarOp::fma, {}, term.first, literal(block, {}, term.second), sum);
  return sum;
}

Var Expansion::meets_range(Block& block, Var first, Var last) {
  const Var starts = compute(block, ir::ScalarOp::cmp_le, {}, first, given::highest);
  return compute(block, ir::ScalarOp::logical_and, {}, starts,
                 compute(block, ir::ScalarOp::cmp_ge, {}, last, given::lowest));
}

Var Expansion::literal(Block& block, ValueType type, ir::Number value) {
  const Var result = fresh();
  block.push_back({constant_of(result, type, {value})});
  return result;
}

ir::ScalarType truth_for(ir::ScalarType type) {
  using enum ir::ScalarType;
  const int size = ir::size_of(type);
  return size == 8 ? i64 : (size == 4 ? i32 : (size == 2 ? i16 : i8));
}

}  // namespace tensir::lower
