#pragma once

#include "lower/loops/rewriter.h"

namespace tensir::lower {

// They remove bands of rank 0, loops of one iteration and statements that do nothing, but nothing that is
// marked structural.
std::span<const Rewrite> canonical_rewrites();

}  // namespace tensir::lower
