// A problem on a rank's part of the mesh, and its known solution, on the host.
#pragma once

#include "line.h"
#include "part.h"

namespace poisson {

enum class Problem { bp1 = 1, bp3 = 3, bp5 = 5 };

struct Discretization {
  Problem problem;
  int degree;
  const Part& part;
  Numbering numbering;
  Rule rule;
  long unknowns_of_all;
};

Discretization discretize(Problem problem, int degree, const Part& part);

// The integrals of the source times each basis function, over this rank's elements.
Values load_of(const Discretization& space);
// In the L2 norm over all ranks, by a finer rule than the operators have.
double error_of(const Discretization& space, const Values& solution);

}  // namespace poisson
