// What each kind of step implements. check() throws a Refusal if the step is not legal, and apply() then
// needs no test of its own.
#pragma once

#include "lower/steps/check_loops.h"
#include "lower/steps/refusal.h"
#include "lower/steps/site.h"
#include "lower/steps/step.h"

namespace tensir::lower {

void check(const ScheduledLoops& loops, const step::Accumulate& step);
void apply(ScheduledLoops& loops, const step::Accumulate& step);
void check(const ScheduledLoops& loops, const step::CallLibrary& step);
void apply(ScheduledLoops& loops, const step::CallLibrary& step);
void check(const ScheduledLoops& loops, const step::Collapse& step);
void apply(ScheduledLoops& loops, const step::Collapse& step);
void check(const ScheduledLoops& loops, const step::Copy& step);
void apply(ScheduledLoops& loops, const step::Copy& step);
void check(const ScheduledLoops& loops, const step::Fuse& step);
void apply(ScheduledLoops& loops, const step::Fuse& step);
void check(const ScheduledLoops& loops, const step::Pack& step);
void apply(ScheduledLoops& loops, const step::Pack& step);
void check(const ScheduledLoops& loops, const step::Prefetch& step);
void apply(ScheduledLoops& loops, const step::Prefetch& step);
void check(const ScheduledLoops& loops, const step::Recompute& step);
void apply(ScheduledLoops& loops, const step::Recompute& step);
void check(const ScheduledLoops& loops, const step::Reorder& step);
void apply(ScheduledLoops& loops, const step::Reorder& step);
void check(const ScheduledLoops& loops, const step::Share& step);
void apply(ScheduledLoops& loops, const step::Share& step);
void check(const ScheduledLoops& loops, const step::Specialize& step);
void apply(ScheduledLoops& loops, const step::Specialize& step);
void check(const ScheduledLoops& loops, const step::Split& step);
void apply(ScheduledLoops& loops, const step::Split& step);
void check(const ScheduledLoops& loops, const step::Store& step);
void apply(ScheduledLoops& loops, const step::Store& step);
void check(const ScheduledLoops& loops, const step::VectorizeItems& step);
void apply(ScheduledLoops& loops, const step::VectorizeItems& step);

template <Rewrites Kind>
void check(const ScheduledLoops& /*loops*/, const Kind& /*step*/) {
  refuse("put this step before all steps on loops");
}
template <Rewrites Kind>
void apply(ScheduledLoops& /*loops*/, const Kind& /*step*/) {}

// These kinds only edit the loops of their nest. They are legal if the edit refuses nothing, and leaves a
// loop tree that passes check_loops().
void edit(const ScheduledLoops& loops, const Site& site, const step::Cluster& step);
void edit(const ScheduledLoops& loops, const Site& site, const step::Factor& step);
void edit(const ScheduledLoops& loops, const Site& site, const step::Hoist& step);
void edit(const ScheduledLoops& loops, const Site& site, const step::Interchange& step);
void edit(const ScheduledLoops& loops, const Site& site, const step::Lookahead& step);
void edit(const ScheduledLoops& loops, const Site& site, const step::Parallel& step);
void edit(const ScheduledLoops& loops, const Site& site, const step::Registers& step);
void edit(const ScheduledLoops& loops, const Site& site, const step::Roll& step);
void edit(const ScheduledLoops& loops, const Site& site, const step::Structural& step);
void edit(const ScheduledLoops& loops, const Site& site, const step::Tile& step);
void edit(const ScheduledLoops& loops, const Site& site, const step::Unroll& step);
void edit(const ScheduledLoops& loops, const Site& site, const step::Vectorize& step);

template <class Kind>
concept EditsLoops = requires(const ScheduledLoops& loops, const Site& site, const Kind& step) {
  edit(loops, site, step);
};

// A copy of the loop tree of the step's nest, as the step would leave it.
template <EditsLoops Kind>
Statements edited_tree(const ScheduledLoops& loops, const Kind& step) {
  Statements tree{find_loop_nest(loops, step.nest).root().statement()};
  edit(loops, find_nest(tree, step.nest), step);
  return tree;
}

template <EditsLoops Kind>
void check(const ScheduledLoops& loops, const Kind& step) {
  check_loops(loops.program, edited_tree(loops, step).front());
}

template <EditsLoops Kind>
void apply(ScheduledLoops& loops, const Kind& step) {
  edit(loops, find_nest(loops, step.nest), step);
}

}  // namespace tensir::lower
