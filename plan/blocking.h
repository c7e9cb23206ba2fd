#pragma once

#include "plan/large_product.h"

namespace tensir::plan {

// One way to block a large product, as changes to the usual one.
struct Blocking {
  double depth = 1;  // scales the block of the sum
  double rows = 1;   // scales the resident block
  bool packs = true;
  bool looks_ahead = true;
};

// The steps that put the register tile inside blocks that fit the caches, pack the factors, and mark the
// loops that threads may share.
std::vector<Step> blocking_steps(const LargeProduct& product, const LargeProduct::Tile& tile,
                                 const Blocking& blocking, const Target& target);

}  // namespace tensir::plan
