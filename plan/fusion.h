// Which nests share loops, in what slices, and what is computed twice for that.
#pragma once

#include "plan/rank_tilings.h"

namespace tensir::plan {

// Its steps follow those that tile the nests, which may make some of them illegal.
struct Fusion {
  Untiled untiled;
  std::vector<Step> steps;
};

// In all of these, entry-wise nests that follow each other share all their loops, and so their loads. A slice
// is what one trip of a shared outer loop does; the temporaries within it shrink to its size.
enum class Slices : std::uint8_t {
  none_at_all,
  around_entrywise,  // of one index, with dense products that keep their reuse
  thin,              // of one index, for any chain of producers
  thick,             // of a few
  of_points,         // of one index or vector, for nests whose other loops all fit the registers
};

// But for points, slices are made only for more data than L1 holds. Their loops are sized and moved outermost
// in the builder.
Fusion plan_fusion(ScheduleBuilder& builder, const Target& target, Slices slices);

// Gives each reader of an entry-wise result a producer of its own. False if none has several.
bool recompute_entrywise(ScheduleBuilder& builder);

// After tiling: an entry-wise nest that follows a product takes each tile of it from the registers.
void fuse_epilogues(ScheduleBuilder& builder);

}  // namespace tensir::plan
