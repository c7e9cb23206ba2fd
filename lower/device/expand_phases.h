// From a team's phases to its tasks, by the same expansion as on the host, with one lane.
#pragma once

#include "lower/device/phases.h"

namespace tensir::lower {

// The body is not in launches yet. Temporaries and counters become further arguments of the loops' program.
DeviceKernel expand_phases(DeviceLoops& loops, const TeamPlan& plan);

// The passes that follow, each in the file of its name.

// Leaves in each body only what Tasks allows, and only what a store needs. `values` hold scalars, not
// addresses.
void finish_tasks(DeviceKernel& kernel, const std::set<Var>& values, Var first_free);
// A part of that: repeats the body of each loop as often as its `unroll` says. The copies share variables.
void unroll_loops(Block& block);
// Has a team ask for the items that it will read, all at its start, so that it waits for memory once.
void prefetch_items(DeviceKernel& kernel, const DeviceLoops& loops, const Zeros& zeros, Var first_free);
// Starts each set of tasks on a wave of its own, and deals the waves round.
void assign_threads(DeviceKernel& kernel, std::int64_t wave);
// Turns the barriers at which teams would have to wait for each other into the ends of launches.
void outline_launches(DeviceKernel& kernel);

}  // namespace tensir::lower
