#pragma once

#include "lower/expand/expansion.h"

namespace tensir::lower {

// The loops and calls of a nest that a library computes. Its indices are loaded already.
Block expand_call(Expansion& expansion, const Nest& nest, const NestZeros& zeros);

}  // namespace tensir::lower
