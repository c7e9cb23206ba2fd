// Shares a long sum out among lanes or threads, where the result has too few entries to keep them busy.
#include "lower/steps/kinds.h"

namespace tensir::lower {
namespace {

// The same products, with index `shift` + `factor` * `coarse` + `fine` in the place of the axis.
Term reindexed(Term term, AxisId axis, std::int64_t shift, AxisId coarse, std::int64_t factor, AxisId fine) {
  for (Access& input : term.inputs) {
    for (Coordinate& coordinate : input.coordinates) {
      for (const auto& old : std::exchange(coordinate.axes, {})) {
        coordinate.axes.emplace_back(old.first == axis ? fine : old.first, old.second);
        if (old.first != axis) continue;
        coordinate.offset += shift * old.second;
        if (coarse != none) coordinate.axes.emplace_back(coarse, factor * old.second);
      }
    }
  }
  return term;
}

}  // namespace

void check(const ScheduledLoops& loops, const step::Share& step) {
  const Program& program = loops.program;
  const ConstSite site = find_loop_nest(loops, step.nest);
  site.require_unshared();
  const Nest& nest = site.nest();
  const Loop& loop = site.loop(step.loop);
  if (!is_reduction(program, nest, loop.axis)) refuse("{} is not summed over in {}", loop.name, nest.name);
  if (std::get<SumBody>(nest.body).terms.size() > 1) refuse("put this step before 'accumulate'");
  if (program.item_axis != none) refuse("put this step before 'vectorize items'");
  if (step.count > program.extents[loop.axis]) refuse("{} has fewer than {} indices", loop.name, step.count);
  if (std::ranges::any_of(nest.loops, [](const Loop& any) { return any.step != 1; }) ||
      nest.clustered != none || nest.vector_axis != none)
    refuse("put this step before 'registers', 'cluster' and 'vectorize'");
  for (std::size_t i = 0; i < first_register_loop(program, nest); ++i) {
    if (is_reduction(program, nest, nest.loops[i].axis))
      refuse("the sum over {} is not innermost", nest.loops[i].name);
  }
  for_each_access(nest, [&](const Access& access) {
    if (program.buffers[access.buffer].pattern) refuse("{} is sparse", program.buffers[access.buffer].name);
    if (program.buffers[access.buffer].packed) refuse("put this step before 'pack'");
  });
  if (has_nest(program, nest.name + "/parts")) refuse("{} is shared out already", nest.name);
}

void apply(ScheduledLoops& loops, const step::Share& step) {
  Program& program = loops.program;
  const Site site = find_nest(loops, step.nest);
  Nest& nest = site.nest();
  const std::size_t position = site.own_loop(step.loop);
  const Loop loop = nest.loops[position];
  const std::int64_t count = step.count;
  auto& sum = std::get<SumBody>(nest.body);
  const Term term = sum.terms[0];
  const std::int64_t extent = program.extents[loop.axis];
  const std::size_t first_sum = first_register_loop(program, nest);
  const Loop part{site.unused_loop_name("part"), add_axis(program, count)};

  // Neighbouring parts take neighbouring indices.
  Buffer buffer{nest.name + "/parts", sum.type, Home::temporary, {count}};
  buffer.varies = true;
  buffer.region = site.region();
  Access partial{static_cast<BufferId>(program.buffers.size()), {along(part.axis)}};
  for (const AxisId axis : axes_of(nest.result)) {
    buffer.extents.push_back(program.extents[axis]);
    partial.coordinates.push_back(along(axis));
  }
  Nest parts{buffer.name, partial, {}, nest.loops, nest.tile_order};
  add_buffer(program, std::move(buffer));
  const AxisId rounds = parts.loops[position].axis = add_axis(program, extent / count);
  parts.loops.insert(parts.loops.begin() + static_cast<std::ptrdiff_t>(first_sum), part);
  parts.tile_order.push_back(part.axis);
  parts.body =
      SumBody{sum.type,
              number_of(sum.type, 0),
              {reindexed({number_of(sum.type, 1), term.inputs}, loop.axis, 0, rounds, count, part.axis)}};
  for (const Loop& own : std::vector(parts.loops))
    replace_axis(parts, own.axis, add_axis(program, program.extents[own.axis]));

  sum.terms = {{term.alpha, {partial}}};
  if (const std::int64_t rest = extent % count; rest > 0) {
    nest.loops[position].axis = add_axis(program, rest);
    sum.terms.push_back(reindexed(term, loop.axis, extent - rest, none, 0, nest.loops[position].axis));
  } else {
    nest.loops.resize(first_sum);
  }
  nest.loops.push_back(part);
  site.path.back().list->insert(site.path.back().iterator(), make_statement(program, std::move(parts)));
}

}  // namespace tensir::lower
