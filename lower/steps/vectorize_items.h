#pragma once

#include "lower/loops/loops.h"

namespace tensir::lower {

// Gives a nest the loop over a block's items, as its vector loop, if its result varies with them.
void add_item_loop(const Program& program, Nest& nest, int vector_bytes);

}  // namespace tensir::lower
