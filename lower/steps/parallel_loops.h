// What it takes for threads to share a loop.
#pragma once

#include "lower/loops/loops.h"

namespace tensir::lower {

// Throws a Refusal unless the iterations of each parallel loop of the statement itself are independent.
void require_independent_iterations(const Program& program, const Statement& statement);

// Takes the mark from parallel loops inside another, since the outer one has all the threads.
void keep_outermost_parallel_loops(Statements& statements);

}  // namespace tensir::lower
