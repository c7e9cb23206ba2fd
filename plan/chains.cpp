#include "plan/chains.h"

#include "lower/analysis/constant_matrices.h"
#include "plan/factoring.h"

namespace tensir::plan {
namespace {

bool can_be_link(const Program& program, const Nest& nest, const Target& target) {
  constexpr std::int64_t most_rows = 64;
  return !factored_tiles(program, nest, target).empty() &&
         program.extents[matrix_rows(program, nest)] <= most_rows;
}

// Whether the consumer's matrix acts on the fibres that the producer's gives.
bool continues(const Program& program, const Nest& consumer, const Nest& producer) {
  const Access& passed = producer.result;
  const auto rows =
      std::ranges::find(passed.coordinates, along(matrix_rows(program, producer)).axes, &Coordinate::axes);
  if (rows == passed.coordinates.end() || program.buffers[passed.buffer].home != Home::temporary)
    return false;
  bool found = false;
  for_each_input(consumer, [&](const Access& input) {
    if (input.buffer != passed.buffer) return;
    for (const auto& term : input.coordinates[rows - passed.coordinates.begin()].axes)
      found = found || is_reduction(program, consumer, term.first);
  });
  return found;
}

// The rows in registers, within the loops over fibres.
std::vector<Step> whole_fibres(const Program& program, const Nest& nest) {
  const AxisId rows = matrix_rows(program, nest);
  Tiling tiling{{{loop_name(nest, rows), program.extents[rows]}}, result_loops(nest)};
  std::erase(tiling.order, tiling.sizes[0].first);
  tiling.order.push_back(tiling.sizes[0].first);
  return steps_for(tiling, nest);
}

// Links the nests before `last` to it, and gives the first that is in the chain.
std::size_t link(ScheduleBuilder& builder, const std::vector<Nest>& nests, std::size_t last,
                 const Target& target, std::int64_t most_fibres, Fusion& fusion) {
  const Program& program = builder.program();
  const Nest& consumer = nests[last];
  const AxisId rows = matrix_rows(program, consumer);
  const auto shared = std::find_if(consumer.loops.rbegin(), consumer.loops.rend(), [&](const Loop& loop) {
    return loop.axis != rows && contains(consumer.tile_order, loop.axis) &&
           loop.step < program.extents[loop.axis];
  });
  if (shared == consumer.loops.rend()) return last;
  std::int64_t fibres = most_fibres;
  while (program.extents[shared->axis] % (fibres * shared->step) != 0 && fibres > 1) --fibres;

  ScheduleBuilder trial = builder;
  trial.add_all(whole_fibres(program, consumer));
  std::size_t first = last;
  for (; first > 0; --first) {
    const Nest& producer = nests[first - 1];
    if (!can_be_link(program, producer, target) || !continues(program, nests[first], producer) ||
        producer.lanes != consumer.lanes ||
        !trial.add_if_legal(step::Fuse{producer.name, consumer.name, shared->name}))
      break;
    fusion.steps.push_back(trial.steps().back());
  }
  for (const Nest& nest : std::span(nests).subspan(first, first == last ? 0 : last - first + 1)) {
    builder.add_all(whole_fibres(program, nest));
    const std::string loop =
        nest.name == consumer.name ? shared->name : loop_name(trial.nest(nest.name), shared->axis);
    if (fibres > 1) builder.add_if_legal(step::Registers{nest.name, {{loop, fibres * shared->step}}});
    builder.add(step::Factor{nest.name, sums_in_registers(target, fibres)});
    fusion.untiled[nest.name] = result_loops(nest);
  }
  return first;
}

}  // namespace

Fusion plan_chains(ScheduleBuilder& builder, const Target& target, std::int64_t most_fibres) {
  const std::vector<Nest> nests = builder.nests();
  Fusion fusion;
  for (std::size_t last = nests.size(); last-- > 1;) {
    if (can_be_link(builder.program(), nests[last], target) &&
        continues(builder.program(), nests[last], nests[last - 1]))
      last = link(builder, nests, last, target, most_fibres, fusion);
  }
  return fusion;
}

}  // namespace tensir::plan
