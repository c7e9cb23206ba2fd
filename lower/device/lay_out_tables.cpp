#include <numeric>

#include "lower/device/phases.h"
#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

void put_first(Buffer& table, std::size_t mode) {
  std::vector<std::size_t> order(table.extents.size());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[0], order[mode]);
  table.strides.resize(order.size());
  std::int64_t stride = 1;
  for (const std::size_t next : order) {
    table.strides[next] = stride;
    stride = round_up(stride * table.extents[next], gpu::widest_access / ir::size_of(table.scalar));
  }
}

}  // namespace

void lay_out_tables(Program& program, const TeamPlan& plan) {
  for (const Phase& phase : plan.phases) {
    if (phase.kind != Phase::Kind::tiles) continue;
    const auto& nest = std::get<Nest>(phase.statements[0]->node);
    for_each_input(nest, [&](const Access& input) {
      Buffer& table = program.buffers[input.buffer];
      if (!table.data || !table.stored_dense) return;
      for (std::size_t mode = 0; table.strides.empty() && mode < input.coordinates.size(); ++mode) {
        const auto& axes = input.coordinates[mode].axes;
        if (axes.size() == 1 && contains(nest.tile_order, axes[0].first)) put_first(table, mode);
      }
    });
  }
}

}  // namespace tensir::lower
