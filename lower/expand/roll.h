// Turns written-out iterations back into loops.
//
// Code that is written out against a sparse matrix soon outgrows the instruction caches, and then runs at
// less than half the speed. So iterations that differ only in addresses and constants become one loop,
// adjacent or not, which takes the constants, and any offsets that are not evenly spaced, from tables.
#pragma once

#include "lower/vector/vector_form.h"

namespace tensir::lower {

// The iterations may run in any order, but the first stays first. `loop` has the counter, which they do not
// use, and the marks for each loop that is made. Fewer than `from` alike iterations stay written out.
Block roll(std::vector<Block> iterations, const For& loop, std::int64_t from);
// The same, with a block for each loop and for each iteration that stays written out.
std::vector<Block> roll_apart(std::vector<Block> iterations, const For& loop, std::int64_t from);

}  // namespace tensir::lower
