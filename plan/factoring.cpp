#include "plan/factoring.h"

#include "lower/analysis/constant_matrices.h"
#include "lower/vector/vector_walk.h"

namespace tensir::plan {
namespace {

bool is_arithmetic(const Op& op) {
  const auto* compute = std::get_if<Compute>(&op.node);
  return std::holds_alternative<Accumulate>(op.node) ||
         (compute != nullptr && compute->op != ir::ScalarOp::cast);
}

}  // namespace

std::vector<Tiling> factored_tiles(const Program& program, const Nest& nest, const Target& target) {
  std::int64_t most_vectors = 256;
  // Fusion may have sized some loops of the tile already.
  for (const Loop& loop : nest.loops) {
    if (!contains(nest.tile_order, loop.axis) && loop.axis != nest.vector_axis) most_vectors /= loop.step;
  }
  const AxisId rows = matrix_rows(program, nest);
  if (rows == none || !contains(nest.tile_order, rows) || nest.vector_axis == none) return {};
  std::int64_t entries = 0;
  for (const Term& term : std::get<SumBody>(nest.body).terms) {
    const Access& matrix = *matrix_term(program, term)->matrix;
    std::int64_t points = 1;
    for (const AxisId axis : axes_of(matrix)) points *= program.extents[axis];
    if (points > most_tracked_entries) return {};
    entries += std::min(points, program.buffers[matrix.buffer].data->non_zero_count());
  }
  if (entries > most_factored_entries) return {};

  // The rows come first, so that each stretch of code runs many times in a row.
  Tiling plain{{}, {loop_name(nest, rows)}};
  for (const Loop& loop : nest.loops) {
    if (loop.axis != rows && contains(nest.tile_order, loop.axis)) plain.order.push_back(loop.name);
  }
  std::vector<Tiling> tilings;
  const auto add = [&](AxisId axis, std::int64_t fibres) {
    Tiling& tiling = tilings.emplace_back(plain);
    const std::int64_t extent = program.extents[rows];
    tiling.sizes.emplace_back(loop_name(nest, rows),
                              ceil_div(extent, ceil_div(extent, most_vectors / fibres)));
    if (fibres > 1)
      tiling.sizes.emplace_back(loop_name(nest, axis), fibres * (axis == nest.vector_axis ? nest.lanes : 1));
    tiling.factored_sums = sums_in_registers(target, fibres);
  };
  add(none, 1);
  for (const std::int64_t fibres : {2, 3}) {
    const auto divides = [&](AxisId axis) {
      return axis != rows &&
             program.extents[axis] % (fibres * (axis == nest.vector_axis ? nest.lanes : 1)) == 0;
    };
    const auto axis = std::find_if(nest.tile_order.rbegin(), nest.tile_order.rend(), divides);
    if (axis != nest.tile_order.rend()) add(*axis, fibres);
  }
  return tilings;
}

// The rest hold the operands, and the shared sums that are still needed.
std::int64_t sums_in_registers(const Target& target, std::int64_t fibres) {
  return std::max<std::int64_t>(target.vector_registers * 2 / 3 / fibres, 1);
}

double arithmetic_in(const Block& block) {
  double count = 0;
  for (const Op& op : block) {
    const auto* loop = std::get_if<For>(&op.node);
    count += is_arithmetic(op) ? 1 : 0;
    for_each_block(op, [&](const Block& body) {
      count += static_cast<double>(loop != nullptr ? trips(*loop) : 1) * arithmetic_in(body);
    });
  }
  return count;
}

}  // namespace tensir::plan
