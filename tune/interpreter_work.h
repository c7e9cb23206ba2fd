#pragma once

#include "ir/module.h"

namespace tensir::tune {

// Throws an ir::Error, at once, if interpreting the function's trials would take most of the budget.
void check_interpretable(const ir::Module& module, const ir::Function& function, double budget);

}  // namespace tensir::tune
