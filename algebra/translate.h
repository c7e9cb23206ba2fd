#pragma once

#include "algebra/operation.h"

namespace tensir::algebra {

// Views become accesses, and each instruction that computes becomes one operation, or several for a partial
// tile.
Program translate(const ir::Module& module, const ir::Function& function);

}  // namespace tensir::algebra
