// Decides which values of straight-line code stay in registers. A compiler would load each constant anew,
// since it does not know the values in a pool, and it spills by whole lives.
#pragma once

#include "lower/expand/expansion.h"

namespace tensir::lower {

// Gives code in which the live floats fit the registers. Whatever is needed latest makes room: a constant or
// a stable load is loaded again, and other values go to the workspace. Code with loops stays as it is.
Block allocate_registers(Expansion& expansion, Block block);

}  // namespace tensir::lower
