// The planner works on the loop form in nearly every line, so it sees the names of lower/ as its own.
#pragma once

namespace tensir::lower {}

namespace tensir::plan {
using namespace lower;
}  // namespace tensir::plan
