#include "algebra/storage.h"

namespace tensir::algebra {

Coordinate along(AxisId axis) { return {0, {{axis, 1}}, {}}; }

ir::Number number_of(ir::ScalarType type, int value) {
  return ir::is_float(type) ? ir::Number(static_cast<double>(value)) : ir::Number(std::int64_t{value});
}

bool is_literal(const Scale& scale, int value) {
  const auto* number = std::get_if<ir::Number>(&scale);
  return number != nullptr && std::visit([&](auto literal) { return literal == value; }, *number);
}

std::vector<AxisId> axes_of(const Access& access) {
  std::vector<AxisId> axes;
  for (const Coordinate& coordinate : access.coordinates) {
    for (const auto& term : coordinate.axes) {
      if (!contains(axes, term.first)) axes.push_back(term.first);
    }
  }
  return axes;
}

bool is_static(const Access& access) {
  return std::ranges::all_of(access.coordinates, [](const Coordinate& c) { return c.scalars.empty(); });
}

bool is_shared_result(const std::vector<Parameter>& parameters, int position) {
  const auto is_group = [](const Parameter& any) { return std::holds_alternative<ir::GroupType>(any.type); };
  return parameters[position].written && std::holds_alternative<ir::MemrefType>(parameters[position].type) &&
         std::ranges::any_of(parameters, is_group);
}

bool is_shared_result(const std::vector<Parameter>& parameters, const Buffer& buffer) {
  return buffer.home == Home::argument && is_shared_result(parameters, buffer.argument);
}

std::int64_t entry_count(const Buffer& buffer) {
  std::int64_t count = 1;
  for (const std::int64_t extent : buffer.extents) count *= extent;
  return count;
}

}  // namespace tensir::algebra
