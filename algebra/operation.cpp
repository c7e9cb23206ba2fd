#include "algebra/operation.h"

namespace tensir::algebra {

BufferId add_buffer(Program& program, Buffer buffer) {
  program.buffers.push_back(std::move(buffer));
  return static_cast<BufferId>(program.buffers.size()) - 1;
}

bool has_items(const Program& program) {
  return std::ranges::any_of(program.parameters, [](const Parameter& parameter) {
    return std::holds_alternative<ir::GroupType>(parameter.type);
  });
}

double points_of(const Operation& operation, const std::vector<AxisId>& axes) {
  double points = 1;
  for (const AxisId axis : axes) points *= static_cast<double>(operation.indices[axis].extent);
  return points;
}

bool is_whole(const Program& program, const Operation& operation, const Access& access) {
  const std::vector<std::int64_t>& extents = program.buffers[access.buffer].extents;
  for (std::size_t mode = 0; mode < extents.size(); ++mode) {
    const Coordinate& coordinate = access.coordinates[mode];
    if (coordinate.axes.empty()) return false;
    const AxisId axis = coordinate.axes[0].first;
    if (coordinate != along(axis) || operation.indices[axis].extent != extents[mode]) return false;
  }
  return true;
}

bool overwrites(const Program& program, const Operation& operation) {
  return !reads_result(operation) && is_whole(program, operation, operation.result.access);
}

void sort_indices(Operation& operation) {
  std::vector<AxisId> order = axes_of(operation.result.access);
  std::ranges::reverse(order);
  for (const Access& input : operation.inputs) {
    for (const AxisId axis : axes_of(input)) {
      if (!contains(order, axis)) order.push_back(axis);
    }
  }
  const auto position = [&](AxisId axis) {
    return static_cast<AxisId>(std::ranges::find(order, axis) - order.begin());
  };
  for_each_result(operation, [&](Access& result) { rename_axes(result, position); });
  for (Access& input : operation.inputs) rename_axes(input, position);
  std::vector<Index> sorted;
  sorted.reserve(order.size());
  for (const AxisId axis : order) sorted.push_back(operation.indices[axis]);
  operation.indices = std::move(sorted);
}

}  // namespace tensir::algebra
