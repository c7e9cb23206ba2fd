#pragma once

#include "lower/loops/loops.h"

namespace tensir::lower {

// To skip zeros, expansion visits every point on the axes of the operands that have them. Whether that is
// quick enough for operands with these axes.
bool can_visit(const Program& program, const std::vector<std::vector<AxisId>>& operands);

// Where it is not, a nest loops over the entries of one thinly filled operand, and other sparse arguments go
// through dense temporaries.
void densify(Program& program);

}  // namespace tensir::lower
