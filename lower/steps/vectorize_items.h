// The parts of the step `vectorize items`.
#pragma once

#include "lower/loops/loops.h"

namespace tensir::lower {

// Throws a Refusal if add_transfers() could not give the lanes what they reach.
void check_transfers(const Program& program);
// Puts copies, with the items side by side, in the place of all that a block's lanes cannot reach as vectors.
void add_transfers(Program& program);
// Turns each branch whose condition varies into one for each side, under a mask.
void mask_branches(Program& program);
// Gives a nest the loop over a block's items, as its vector loop, if its result varies with them.
void add_item_loop(const Program& program, Nest& nest, int vector_bytes);

}  // namespace tensir::lower
