// The rules that every step must leave intact.
#pragma once

#include "lower/loops/loops.h"

namespace tensir::lower {

// Throws a Refusal unless the tiles of the loop tree fit into each other, its sums can be computed in their
// places, and the iterations of its parallel loops are independent.
void check_loops(const Program& program, const Statement& tree);

}  // namespace tensir::lower
