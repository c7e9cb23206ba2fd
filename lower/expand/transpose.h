#pragma once

#include "lower/expand/expansion.h"

namespace tensir::lower {

// Turns as many vectors as each has lanes, so that lane j of row i becomes lane i of row j.
void transpose(Expansion& expansion, Block& block, ValueType type, std::vector<Var>& rows);

}  // namespace tensir::lower
