#include "lower/device/phases.h"
#include "lower/device/team_zeros.h"
#include "lower/loops/canonicalize.h"
#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

// Without items its range has rank 0, and only being structural keeps it from being inlined on the host.
void enclose_in_parallel_region(DeviceLoops& loops) {
  Program& program = loops.program;
  Band region{{}, std::exchange(program.body, {}), true};
  if (has_items(program)) {
    Loop& items = region.loops.emplace_back(Loop{"items", add_axis(program, slot_count(loops))});
    items.parallel = items.structural = true;
  }
  program.body.push_back(make_statement(program, std::move(region)));
}

}  // namespace

TeamPlan plan_team(DeviceLoops& loops) {
  enclose_in_parallel_region(loops);
  rewrite_function(loops.program, canonical_rewrites());
  TeamPlan plan;
  plan.zeros = analyze_team_zeros(loops);
  plan.lifetimes = find_lifetimes(loops.program);
  find_phases(loops, plan);
  lay_out_tables(loops.program, plan);
  // Those that the values need come first, so that sharing memory seldom costs one more.
  place_barriers(plan);
  plan_storage(loops, plan);
  place_barriers(plan);
  return plan;
}

}  // namespace tensir::lower
