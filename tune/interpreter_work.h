#pragma once

#include "interp/trials.h"
#include "ir/module.h"

namespace tensir::tune {

// For one item, interpreted whole; an estimate.
double interpreting_seconds(const ir::Module& module, const ir::Function& function);

// Trials that are interpreted whole if the budget allows, and else sampled. Throws an ir::Error, at once, if
// even those would take most of the budget or of the memory.
interp::TrialOptions affordable_trials(const ir::Module& module, const ir::Function& function, double budget);

}  // namespace tensir::tune
