// The reference interpreter. docs/accuracy.md says what its bounds mean.
#pragma once

#include "interp/expectation.h"
#include "interp/options.h"

namespace tensir::interp {

// Runs a verified function. A fault is an ir::Error with its place, its work item and its rule. Thread-safe.
Expectation interpret(const ir::Module& module, const ir::Function& function, const ir::Call& call,
                      const Options& options = {});

}  // namespace tensir::interp
