// Chooses the steps on the tensor algebra.
#pragma once

#include "algebra/steps.h"

namespace tensir::plan {

enum class Chains : bool { as_written, regrouped };

// An order for each product that needs one, and for each chain through temporaries that has a much cheaper
// one than its own. Applies the steps to the program, and gives them.
std::vector<algebra::Step> choose_orders(algebra::Program& program, std::int64_t items, Chains chains);

}  // namespace tensir::plan
