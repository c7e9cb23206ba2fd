#pragma once

#include "lower/plan/tiling.h"

namespace tensir::lower {

// For a product of two operands that is too large for the caches: the tiling's register tile, inside blocks
// that fit them, with both operands packed. Nothing for any other nest, which takes steps_for() instead.
std::vector<Step> blocking_steps(const Tiling& tiling, const Program& program, const Nest& nest,
                                 const Target& target);

}  // namespace tensir::lower
