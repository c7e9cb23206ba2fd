// What it takes for threads to share a loop.
#pragma once

#include "lower/loops/loops.h"

namespace tensir::lower {

bool runs_on_threads(const Program& program, const Loop& loop);
// Throws a Refusal if the nest named `user` may use in one iteration what the writer writes in another.
void require_in_step(const Program& program, const Loop& loop, const Nest& writer, const std::string& user,
                     const Access& used);
// Throws a Refusal unless the iterations of each parallel loop of the statement itself are independent.
void require_independent_iterations(const Program& program, const Statement& statement);

// Takes the mark from parallel loops inside another, since the outer one has all the threads.
void keep_outermost_parallel_loops(Statements& statements);

}  // namespace tensir::lower
