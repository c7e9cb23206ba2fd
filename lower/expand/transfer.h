#pragma once

#include "lower/expand/expansion.h"

namespace tensir::lower {

// Moves just the entries that are needed, by transposing squares of items and offsets in registers.
Block expand_transfer(Expansion& expansion, const Transfer& transfer, const Mask& moved);

}  // namespace tensir::lower
