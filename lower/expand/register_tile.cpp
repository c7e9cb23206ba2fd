#include "lower/expand/register_tile.h"

#include "lower/expand/cluster_order.h"
#include "lower/loops/densify.h"

namespace tensir::lower {

NestPlan::NestPlan(const Expansion& expansion, const Nest& planned, StatementId id)
    : nest(planned), zeros(widened(expansion.zeros.nests.at(id), planned)) {
  for (std::size_t term = 0; term < zeros.inputs.size(); ++term) {
    const Mask products = live_products(zeros, term).onto(nest.tile_order);
    touched =
        can_visit(expansion.program, {touched.axes(), products.axes()}) ? touched | products : Mask(true);
  }
  if (nest.clustered != none) order = cluster_order(expansion.program, nest, zeros);
  for (std::size_t i = 0; i < nest.loops.size(); ++i) {
    const AxisId axis = nest.loops[i].axis;
    if (!changes.contains(axis)) changes[axis].add(expansion, nest, zeros, axis);
    if (i < first_register_loop(expansion.program, nest) && is_reduction(expansion.program, nest, axis)) {
      changes[axis].after_first = true;
    }
  }
}

std::vector<TileVector> tile_vectors(Expansion& expansion, const NestPlan& plan) {
  const Nest& nest = plan.nest;
  std::vector<TileVector> vectors{{{}, {nest.vector_axis, nest.lanes, 1}}};
  for (const AxisId axis : nest.tile_order) {
    const Expansion::Range range = expansion.ranges[axis];
    const int unit = axis == nest.vector_axis ? nest.lanes : 1;
    std::vector<TileVector> longer;
    for (const TileVector& shorter : vectors) {
      for (std::int64_t index = range.begin; index < range.end; index += unit) {
        TileVector& vector = longer.emplace_back(shorter);
        vector.indices.push_back(axis == nest.clustered ? plan.order[index] : index);
        if (axis == nest.vector_axis)
          vector.shape.count = static_cast<int>(std::min<std::int64_t>(unit, range.end - index));
      }
    }
    vectors = std::move(longer);
  }
  std::erase_if(vectors, [&](const TileVector& vector) {
    move_to(expansion, nest, vector);
    return !plan.zeros.demand.at(expansion.point);
  });
  return vectors;
}

void move_to(Expansion& expansion, const Nest& nest, const TileVector& vector) {
  for (std::size_t i = 0; i < vector.indices.size(); ++i)
    expansion.point[nest.tile_order[i]] = vector.indices[i];
}

ir::Number constant_at(Expansion& expansion, const Access& access, ir::ScalarType type,
                       const ir::Number* alpha) {
  const auto rounded = [&](ir::Number value) {
    std::array<std::byte, sizeof(double)> bytes{};
    ir::write_scalar(type, bytes.data(), value);
    return ir::read_scalar(type, bytes.data());
  };
  const Buffer& buffer = expansion.program.buffers[access.buffer];
  const std::vector<std::int64_t>& indices = expansion.indices_of(access);
  std::int64_t position = 0;
  for (std::size_t mode = indices.size(); mode-- > 0;)
    position = position * buffer.extents[mode] + indices[mode];
  const ir::Number value = rounded(buffer.data->at(position));
  return alpha == nullptr ? value : rounded(std::get<double>(*alpha) * std::get<double>(value));
}

}  // namespace tensir::lower
