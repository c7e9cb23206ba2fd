#pragma once

#include "algebra/operation.h"
#include "lower/loops/partial_folds.h"

namespace tensir::lower {

// A nest for each operation, with a plain loop for each index. A product that no step has ordered gets its
// best order.
Program build_loops(algebra::Program operations, ItemsRun items = ItemsRun::in_turn);

}  // namespace tensir::lower
