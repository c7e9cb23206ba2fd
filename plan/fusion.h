// Fuses the entry-wise nests of a dense function with each other, and with the products around them.
#pragma once

#include "plan/rank_tilings.h"

namespace tensir::plan {

// Its steps follow those that tile the nests, which may make some of them illegal.
struct Fusion {
  Untiled untiled;
  std::vector<Step> steps;
  double saved_cycles = 0;   // of those that the cost model counts for the separate nests
  double missed_cycles = 0;  // that those lose to L1 besides, and slices do not
};

// Entry-wise nests that follow each other share all their loops, and so their loads. With `in_slices`, and
// more data than L1 holds, they also share one loop with their neighbours, so that temporaries
// shrink to a slice; that loop is moved outermost in the builder.
Fusion plan_fusion(ScheduleBuilder& builder, const Target& target, bool in_slices);

// After tiling: an entry-wise nest that follows a product takes each tile of it from the registers.
void fuse_epilogues(ScheduleBuilder& builder);

}  // namespace tensir::plan
