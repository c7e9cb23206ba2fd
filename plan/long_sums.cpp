#include "plan/long_sums.h"

#include "lower/loops/queries.h"
#include "plan/large_product.h"

namespace tensir::plan {
namespace {

double points_of(const Program& program, const std::vector<AxisId>& axes) {
  double points = 1;
  for (const AxisId axis : axes) points *= static_cast<double>(program.extents[axis]);
  return points;
}

std::vector<Loop> summed_loops(const ScheduleBuilder& builder, const std::string& name) {
  const Nest nest = builder.nest(name);
  return {nest.loops.begin() + static_cast<std::ptrdiff_t>(first_register_loop(builder.program(), nest)),
          nest.loops.end()};
}

void follow_memory(ScheduleBuilder& builder, const Nest& nest, const Access& factor) {
  std::vector<Loop> loops = summed_loops(builder, nest.name);
  std::ranges::stable_sort(loops, std::greater<>(), [&](const Loop& loop) {
    const std::int64_t stride = stride_along(builder.program(), factor, loop.axis);
    return stride == 0 || builder.program().extents[loop.axis] == 1 ? INT64_MAX : stride;
  });
  step::Interchange order{nest.name, {}};
  for (const Loop& loop : loops) order.loops.push_back(loop.name);
  if (loops.size() > 1) builder.add(order);
  while (loops.size() > 1 &&
         builder.add_if_legal(step::Collapse{nest.name, loops.end()[-2].name, loops.back().name}))
    loops = summed_loops(builder, nest.name);
}

}  // namespace

void share_sums_among_lanes(ScheduleBuilder& builder) {
  constexpr double least_products = 128;  // for each entry
  constexpr double most_entries = 3;
  constexpr std::int64_t vectors = 4;  // that hide the latency of an addition
  for (const Nest& before : builder.nests()) {
    const Nest nest = builder.nest(before.name);
    const Program& program = builder.program();
    const auto* sum = std::get_if<SumBody>(&nest.body);
    if (sum == nullptr || sum->terms.size() != 1 || sum->terms[0].inputs.empty() || nest.call) continue;
    const auto points = [&](const Access& access) { return points_of(program, axes_of(access)); };
    const Access& largest = *std::ranges::max_element(sum->terms[0].inputs, {}, points);
    const auto is_known = [&](const Access& input) { return program.buffers[input.buffer].data != nullptr; };
    if (points(nest.result) > most_entries || points(largest) < least_products * points(nest.result) ||
        std::ranges::any_of(sum->terms[0].inputs, is_known))
      continue;
    // The order of the loops does not change whether they can be shared.
    if (!builder.allows(step::Share{nest.name, nest.loops.back().name, 1})) continue;
    follow_memory(builder, nest, largest);
    const Loop innermost = summed_loops(builder, nest.name).back();
    const std::int64_t extent = program.extents[innermost.axis];
    const std::int64_t parts = vectors * builder.vector_bytes() / widest_scalar(program, nest);
    // What is left over is summed one by one.
    if (extent > 1) builder.add(step::Share{nest.name, innermost.name, extent < 2 * parts ? extent : parts});
  }
}

bool share_sums_along_memory(ScheduleBuilder& builder) {
  constexpr double most_uses = 2;  // of each entry; more pay for a transpose
  constexpr std::int64_t least_vectors = 2;
  const std::size_t steps_before = builder.steps().size();
  for (const Nest& nest : builder.nests()) {
    const Program& program = builder.program();
    const auto* sum = std::get_if<SumBody>(&nest.body);
    if (sum == nullptr || sum->terms.size() != 1 || sum->terms[0].inputs.empty() ||
        !is_plain(program, nest) || is_large_product(program, nest))
      continue;
    const auto points = [&](const Access& access) { return points_of(program, axes_of(access)); };
    const Access& largest = *std::ranges::max_element(sum->terms[0].inputs, {}, points);
    std::vector<AxisId> axes;
    for (const Loop& loop : nest.loops) axes.push_back(loop.axis);
    const AxisId along = Strides(program, largest).adjacent;
    const std::int64_t lanes = builder.vector_bytes() / widest_scalar(program, nest);
    // A temporary is laid out to suit.
    if (program.buffers[largest.buffer].strides.empty() || along == none ||
        !is_reduction(program, nest, along) || program.extents[along] < least_vectors * lanes - 1 ||
        lanes < 2 || points_of(program, axes) > most_uses * points(largest) ||
        !builder.allows(step::Share{nest.name, loop_name(nest, along), lanes}))
      continue;
    follow_memory(builder, nest, largest);
    builder.add_if_legal(step::Share{nest.name, summed_loops(builder, nest.name).back().name, lanes});
  }
  return builder.steps().size() > steps_before;
}

}  // namespace tensir::plan
