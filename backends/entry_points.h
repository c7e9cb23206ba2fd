// The ways into a host kernel, which differ in whose workspace and threads it runs on.
#pragma once

#include <string>

#include "backends/shared_folds.h"
#include "backends/workspace.h"

namespace tensir::backends {

// For the namespace Tensir_N, after its run(), which takes the workspace, the threads if the body has a loop
// to spread, and the C parameters. Defines the functions of docs/kernels.md, with `entry` in place of
// `tensir_N`.
std::string entry_points(const lower::Kernel& kernel, const StackPlan& stack, const SharedFolds& folds);

}  // namespace tensir::backends
