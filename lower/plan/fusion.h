// Fuses the entry-wise nests of a dense function with each other, and with the products around them.
#pragma once

#include "lower/plan/families.h"

namespace tensir::lower {

// Its steps follow those that tile the nests.
struct Fusion {
  Untiled untiled;
  std::vector<std::string> steps;
  double saved_cycles = 0;  // of those that the cost model counts for the separate nests
};

// Entry-wise nests that follow each other share all their loops, and so their loads. With `in_slices`, and
// more data than the first cache holds, they also share one loop with their neighbours, so that temporaries
// shrink to a slice; that loop is moved outermost in the draft.
Fusion plan_fusion(Draft& draft, const Target& target, bool in_slices);

}  // namespace tensir::lower
