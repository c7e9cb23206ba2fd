#include "plan/merge_modes.h"

namespace tensir::plan {
namespace {

std::optional<step::Collapse> next_collapse(const ScheduleBuilder& builder, const Nest& nest) {
  // Merged operands lose their padding, and so their alignment.
  constexpr double full_enough = 0.8;
  const Program& program = builder.program();
  const auto with_stride = [&](std::int64_t stride) {
    const auto found = std::ranges::find_if(nest.tile_order, [&](AxisId axis) {
      return program.extents[axis] > 1 && stride_along(program, nest.result, axis) == stride;
    });
    return found == nest.tile_order.end() ? none : *found;
  };
  const AxisId fast = with_stride(1);
  if (fast == none) return std::nullopt;
  const std::int64_t extent = program.extents[fast];
  const std::int64_t lanes = std::max(builder.vector_bytes() / widest_scalar(program, nest), 1);
  const AxisId slow = with_stride(extent);
  if (slow == none ||
      static_cast<double>(extent) >= full_enough * static_cast<double>(round_up(extent, lanes)))
    return std::nullopt;
  return step::Collapse{nest.name, loop_name(nest, slow), loop_name(nest, fast)};
}

}  // namespace

bool merge_modes(ScheduleBuilder& builder, const std::string& nest) {
  const std::size_t before = builder.steps().size();
  std::optional<step::Collapse> collapse = next_collapse(builder, builder.nest(nest));
  while (collapse && builder.add_if_legal(*collapse)) collapse = next_collapse(builder, builder.nest(nest));
  return builder.steps().size() > before;
}

bool merge_modes(ScheduleBuilder& builder) {
  // Each collapse goes through the whole function.
  constexpr std::size_t most_steps = 256;
  const std::size_t before = builder.steps().size();
  for (const Nest& nest : builder.nests()) {
    if (builder.steps().size() < before + most_steps) merge_modes(builder, nest.name);
  }
  return builder.steps().size() > before;
}

}  // namespace tensir::plan
