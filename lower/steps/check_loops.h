#pragma once

#include "lower/loops/loops.h"

namespace tensir::lower {

// What expansion relies on, checked in one place after every step. Throws a Refusal. Looks only at the
// top-level statements that hold one of the named nests, or at all if none is named.
void check_loops(const Program& program, const std::vector<std::string>& nests = {});

}  // namespace tensir::lower
