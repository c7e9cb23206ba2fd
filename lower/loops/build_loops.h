#pragma once

#include "lower/loops/loops.h"

namespace tensir::lower {

// The plain loops of a verified function: a nest for each instruction, one item at a time, nothing
// vectorized.
Program build_loops(const ir::Module& module, const ir::Function& function);

}  // namespace tensir::lower
