// The matrices of the CEED benchmark problems, which are never formed.
#pragma once

#include <functional>
#include <vector>

#include "assembly.h"
#include "discretization.h"

namespace poisson {

// Both add to a `v` that is zero on the shared nodes.
struct Operator {
  Assembly assembly;
  std::function<void(const Vector& u, const Vector& v)> add_product;
  std::function<void(const Vector& v)> add_diagonal;
};

Operator operator_of(const Discretization& space);
std::vector<int> built_degrees();

}  // namespace poisson
