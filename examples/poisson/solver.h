// Conjugate gradients, with the operator's diagonal as the preconditioner.
#pragma once

#include "operators.h"

namespace poisson {

struct Solution {
  Values values;
  int iterations = 0;
};

// Throws if the iteration does not converge.
Solution solve(const Operator& matrix, const Values& load);

}  // namespace poisson
