// The steps that only leave a mark for expansion.
#include "lower/analysis/constant_matrices.h"
#include "lower/steps/kinds.h"

namespace tensir::lower {

void edit(const ScheduledLoops& /*loops*/, const Site& site, const step::Parallel& step) {
  site.loop(step.loop).parallel = true;
}

void edit(const ScheduledLoops& /*loops*/, const Site& site, const step::Structural& step) {
  site.loop(step.loop).structural = true;
}

void edit(const ScheduledLoops& /*loops*/, const Site& site, const step::Hoist& step) {
  site.nest().loops[site.own_loop(step.loop)].hoists = true;
}

void edit(const ScheduledLoops& /*loops*/, const Site& site, const step::Unroll& step) {
  constexpr std::int64_t most = 64;
  site.loop(step.loop).unroll = step.factor.value_or(0);
  if (step.factor > most) refuse("the factor may be at most {}", most);
}

void edit(const ScheduledLoops& /*loops*/, const Site& site, const step::Lookahead& step) {
  constexpr std::int64_t most = 64;
  site.loop(step.loop).lookahead = step.tiles.value_or(1);
  if (step.tiles > most) refuse("a loop may look at most {} tiles ahead", most);
}

void edit(const ScheduledLoops& /*loops*/, const Site& site, const step::Roll& step) {
  if (step.count < 2) refuse("a loop needs at least 2 iterations");
  site.nest().roll_from = step.count;
}

void edit(const ScheduledLoops& loops, const Site& site, const step::Cluster& step) {
  constexpr std::int64_t most = 1024;
  const Loop& loop = site.loop(step.loop);
  if (!contains(axes_of(site.nest().result), loop.axis)) refuse("{} is no index of the result", loop.name);
  if (loops.program.extents[loop.axis] > most) refuse("{} has more than {} indices", loop.name, most);
  site.nest().clustered = loop.axis;
}

void edit(const ScheduledLoops& loops, const Site& site, const step::Factor& step) {
  constexpr std::int64_t most = 64;
  if (matrix_rows(loops.program, site.nest()) == none) {
    refuse(
        "each term of {} must be a constant matrix of floats times an operand, with a literal alpha, and the "
        "vectors "
        "must not run along the matrices' rows",
        step.nest);
  }
  if (step.sums > most) refuse("at most {} sums may be in registers", most);
  site.nest().factored_sums = step.sums;
}

void check(const ScheduledLoops& loops, const step::Store& step) {
  if (loops.program.buffers[find_buffer(loops.program, step.constant)].home != Home::constant)
    refuse("{} is not a constant", step.constant);
}

void apply(ScheduledLoops& loops, const step::Store& step) {
  loops.program.buffers[find_buffer(loops.program, step.constant)].stored_dense =
      step.form == step::Store::dense;
}

namespace {

// A function without items has no later ones. Its caller passes what the next call will need.
BufferId find_prefetched(const Program& program, const step::Prefetch& step, const std::string& name) {
  if (has_items(program)) return find_group(program, name);
  const BufferId id = find_buffer(program, name);
  const int argument = program.buffers[id].argument;
  if (program.buffers[id].home != Home::argument ||
      !std::holds_alternative<ir::MemrefType>(program.parameters[argument].type))
    refuse("{} is neither a group nor a tensor that is passed", name);
  if (step.blocks_ahead || step.from_items) refuse("'ahead' and 'from' need items");
  return id;
}

}  // namespace

void check(const ScheduledLoops& loops, const step::Prefetch& step) {
  constexpr std::int64_t most_ahead = 64;
  for (const std::string& group : step.groups) find_prefetched(loops.program, step, group);
  if (step.blocks_ahead > most_ahead) refuse("a prefetch may be at most {} blocks ahead", most_ahead);
}

void apply(ScheduledLoops& loops, const step::Prefetch& step) {
  Program& program = loops.program;
  const std::size_t stream = program.prefetches.size();
  for (const std::string& group : step.groups)
    program.prefetches.push_back(
        {find_prefetched(program, step, group), step.blocks_ahead.value_or(1), step.into_l1, stream});
  program.prefetch_from = step.from_items.value_or(program.prefetch_from);
}

}  // namespace tensir::lower
