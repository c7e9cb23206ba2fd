// Conjugate gradients, with the operator's diagonal as the preconditioner.
#pragma once

#include "operators.h"

namespace poisson {

struct Solution {
  Values values;
  int iterations = 0;
  double seconds_per_iteration = 0;  // the median, on this rank
};

// `load` is from this rank's elements, and it owns the first `owned` unknowns. Throws if the iteration does
// not converge.
Solution solve(const Operator& matrix, const Values& load, std::int64_t owned);

}  // namespace poisson
