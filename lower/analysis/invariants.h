// Work that is the same for all items of a call.
#pragma once

#include <vector>

#include "lower/loops/loops.h"

namespace tensir::lower {

// The temporaries that nests at the top level finish before anything else reads them, from nothing but
// constants, shared arguments that are only read, and other such temporaries.
std::vector<BufferId> find_invariants(const Program& program);
// Sets Buffer::is_invariant on those.
void mark_invariants(Program& program);

// A constant, or an argument that is no group and is only read.
bool is_shared_input(const Program& program, const Buffer& buffer);

}  // namespace tensir::lower
