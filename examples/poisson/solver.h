// Solves -laplace(u) = f by conjugate gradients, with u given on the boundary.
#pragma once

#include <vector>

#include "kernels.h"
#include "mesh.h"

namespace poisson {

struct Solution {
  std::vector<double> values;  // at each node
  int iterations = 0;
};

// Both `source` and `boundary` have a value for each node. Throws if the iteration does not converge.
Solution solve(const Mesh& mesh, Laplace laplace, const std::vector<double>& source,
               const std::vector<double>& boundary);

// Copies values to a new View with these extents.
template <class View, class Scalar, class... Extents>
View to_device(const std::vector<Scalar>& values, Extents... extents) {
  const View view("copied from the host", extents...);
  const auto host = Kokkos::create_mirror_view(view);
  for (std::size_t i = 0; i < values.size(); ++i) host.data()[i] = values[i];
  Kokkos::deep_copy(view, host);
  return view;
}

}  // namespace poisson
