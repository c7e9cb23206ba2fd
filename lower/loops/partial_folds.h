// Lets a reduction fold into several partial results, which are joined at the end. That makes it entry-wise
// work, which vectors and fusion take like any other, and keeps the items away from a result that they all
// share.
#pragma once

#include "lower/loops/loops.h"

namespace tensir::lower {

// Items that run in turn, as on the host, go on with the partial results of those before them.
enum class ItemsRun : bool { in_turn, side_by_side };

void add_partial_folds(Program& program, ItemsRun items);

// What leaves any entry as it is: -0 for a sum, and NaN for the extremes of floats.
ir::Number neutral_of(ir::Fold fold, ir::ScalarType type);

}  // namespace tensir::lower
