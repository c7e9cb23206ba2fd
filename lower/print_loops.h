#pragma once

#include <string>

#include "lower/loops/loops.h"

namespace tensir::lower {

std::string print_loops(const Program& program);

}  // namespace tensir::lower
