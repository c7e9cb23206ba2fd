#include "lower/plan/blocking.h"

#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

// The loops of one role: those of the first operand alone, of the second alone, or of the sum.
struct Role {
  std::vector<std::string> outer;  // over blocks
  std::vector<std::string> inner;  // within a block
  std::int64_t points = 1;         // in a block
  std::int64_t tile = 1;           // in the register tile
};

std::int64_t size_in(const Tiling& tiling, const Loop& loop) {
  const auto sized = std::ranges::find(tiling.sizes, loop.name, &std::pair<std::string, std::int64_t>::first);
  return sized == tiling.sizes.end() ? loop.step : sized->second;
}

// Takes whole loops, from the innermost on, while the block has room, and tiles the one that does not fit.
Role cut(const std::vector<Loop>& loops, std::int64_t room, const Tiling& tiling, const Program& program,
         const Nest& nest, std::vector<Step>& steps) {
  Role role;
  for (const Loop& loop : loops) role.tile *= size_in(tiling, loop);
  role.points = role.tile;
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
    const std::int64_t step = size_in(tiling, *loop);
    const std::int64_t trips = ceil_div(program.extents[loop->axis], step);
    const std::int64_t blocks = ceil_div(trips, std::max<std::int64_t>(room / role.points, 1));
    const std::int64_t taken = ceil_div(trips, blocks);
    role.points *= taken;
    auto& place = taken == 1 && blocks > 1 ? role.outer : role.inner;
    place.insert(place.begin(), loop->name);
    if (taken == 1 || blocks == 1) continue;
    steps.push_back({{"tile", nest.name, loop->name, std::to_string(taken * step)}, {}});
    role.outer.insert(role.outer.begin(), fmt::format("{}{}", loop->name, taken * step));
  }
  return role;
}

}  // namespace

std::vector<Step> blocking_steps(const Tiling& tiling, const Program& program, const Nest& nest,
                                 const Target& target) {
  constexpr std::int64_t least_reuse = 32;
  constexpr std::int64_t outer_block_bytes = 4 << 20;
  const auto* sum = std::get_if<SumBody>(&nest.body);
  if (sum == nullptr || sum->terms.size() != 1 || sum->terms[0].inputs.size() != 2 ||
      program.item_axis != none)
    return {};
  // The operand along the vectors stays in the second cache, and slivers of the other pass through the first.
  const bool first_is_vector = uses(program, sum->terms[0].inputs[0], nest.vector_axis);
  const Access& resident = sum->terms[0].inputs[first_is_vector ? 0 : 1];
  const Access& passing = sum->terms[0].inputs[first_is_vector ? 1 : 0];
  for (const Access* input : {&resident, &passing}) {
    const Buffer& buffer = program.buffers[input->buffer];
    if (buffer.pattern || (buffer.data && !buffer.stored_dense)) return {};
  }

  enum Kind : std::uint8_t { rows, columns, summed, batch };
  std::array<std::vector<Loop>, 4> loops;
  std::array<double, 4> points{1, 1, 1, 1};
  for (const Loop& loop : nest.loops) {
    const bool in_resident = uses(program, resident, loop.axis);
    const Kind kind =
        is_reduction(program, nest, loop.axis)
            ? summed
            : (in_resident == uses(program, passing, loop.axis) ? batch : (in_resident ? rows : columns));
    loops.at(kind).push_back(loop);
    points.at(kind) *= static_cast<double>(program.extents[loop.axis]);
  }
  const std::int64_t size = ir::size_of(sum->type);
  const double operand_bytes =
      std::max(points[rows], points[columns]) * points[summed] * static_cast<double>(size);
  if (std::min({points[rows], points[columns], points[summed]}) < least_reuse ||
      operand_bytes <= target.l2_bytes / 4.0)
    return {};

  Tiling tile_only{tiling.sizes};
  for (const Loop& loop : nest.loops) {
    if (contains(nest.tile_order, loop.axis)) tile_only.order.push_back(loop.name);
  }
  std::vector<Step> steps = steps_for(tile_only, nest);
  // Partial sums cannot go through a narrower result.
  const bool splits_sum = ir::size_of(program.buffers[nest.result.buffer].scalar) >= size;
  const Role k = cut(loops[summed], splits_sum ? target.l1_bytes / 16 / size : INT64_MAX / 2, tiling, program,
                     nest, steps);
  const Role m = cut(loops[rows], target.l2_bytes / 2 / size / k.points, tiling, program, nest, steps);
  const Role n = cut(loops[columns], outer_block_bytes / size / k.points, tiling, program, nest, steps);

  std::vector<std::string> order;
  const auto pack_here = [&](const Access& input) {
    Step pack{{"pack", nest.name, program.buffers[input.buffer].name}, {}};
    if (!order.empty()) pack.words.insert(pack.words.end(), {"at", order.back()});
    return pack;
  };
  const auto then = [&](const std::vector<std::string>& names) {
    order.insert(order.end(), names.begin(), names.end());
  };
  for (const Loop& loop : loops[batch]) order.push_back(loop.name);
  then(n.outer);
  then(k.outer);
  const Step pack_passing = pack_here(passing);
  then(m.outer);
  const Step pack_resident = pack_here(resident);
  then(n.inner);
  then(m.inner);
  then(k.inner);
  order.insert(order.begin(), {"interchange", nest.name});
  steps.insert(steps.end(),
               {{order, {}}, {{"unroll", nest.name, k.inner.back(), "4"}, {}}, pack_passing, pack_resident});
  if (uses(program, resident, nest.vector_axis)) {
    steps.push_back(
        {{"vectorize", nest.name + "/" + pack_resident.words[2], loop_name(nest, nest.vector_axis)}, {}});
  }
  return steps;
}

}  // namespace tensir::lower
