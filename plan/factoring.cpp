#include "plan/factoring.h"

#include <cmath>

#include <unordered_map>

#include "lower/analysis/constant_matrices.h"
#include "lower/vector/vector_walk.h"
#include "plan/cost_model.h"

namespace tensir::plan {
namespace {

bool is_arithmetic(const Op& op) {
  const auto* compute = std::get_if<Compute>(&op.node);
  return std::holds_alternative<Accumulate>(op.node) ||
         (compute != nullptr && compute->op != ir::ScalarOp::cast);
}

struct Traffic {
  double loads = 0;
  double stores = 0;
};

double run_cycles_with_spills(const Block& block, const Target& target) {
  constexpr double fused_per_cycle = 6;
  // Of code that is too long to stay decoded from one run to the next.
  constexpr double decoded_per_cycle = 2.8;
  Traffic traffic;
  double issued = traffic.loads + traffic.stores;
  double arithmetic = 0;
  double inner = 0;
  for (const Op& op : block) {
    const auto* loop = std::get_if<For>(&op.node);
    for_each_block(op, [&](const Block& body) {
      inner += static_cast<double>(loop != nullptr ? trips(*loop) : 1) * run_cycles_with_spills(body, target);
    });
    const auto* sum = std::get_if<Accumulate>(&op.node);
    arithmetic += !is_arithmetic(op) ? 0 : sum != nullptr && sum->b != none && !target.has_fma ? 2 : 1;
    traffic.loads +=
        std::holds_alternative<Load>(op.node) || std::holds_alternative<Constant>(op.node) ? 1 : 0;
    traffic.stores += std::holds_alternative<Store>(op.node) ? 1 : 0;
    issued += 1;
  }
  double total = 0;
  for (const double part :
       {arithmetic / target.arithmetic_per_cycle, traffic.loads / target.loads_per_cycle, traffic.stores,
        issued / (issued > target.decoded_instructions ? decoded_per_cycle : fused_per_cycle)})
    total += std::pow(part, 6);
  return inner + std::pow(total, 1.0 / 6);
}

}  // namespace

std::vector<Tiling> factored_tiles(const Program& program, const Nest& nest, const Target& target) {
  constexpr std::int64_t most_vectors = 256;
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
    // The rest hold the operands, and the shared sums that are still needed.
    tiling.factored_sums = target.vector_registers * 2 / 3 / fibres;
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

double factored_cycles(const Block& block, const Target& target) {
  return run_cycles_with_spills(block, target) + cycles_to_fetch(block);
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
