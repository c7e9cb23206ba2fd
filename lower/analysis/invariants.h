// Work that is the same for all items of a call.
#pragma once

#include "lower/loops/loops.h"

namespace tensir::lower {

// Sets Buffer::is_invariant on each temporary that one nest at the top level computes, from nothing but
// constants, shared arguments that are only read, and other such temporaries.
void mark_invariants(Program& program);

// Whether no item and no statement can change what the buffer holds.
bool is_same_throughout_call(const Program& program, const Buffer& buffer);

}  // namespace tensir::lower
