// Solves -laplace(u) = f by conjugate gradients, with u given on the boundary.
#pragma once

#include <Kokkos_Core.hpp>
#include <vector>

#include "laplace.h"
#include "mesh.h"

namespace poisson {

using Space = Kokkos::DefaultExecutionSpace;
// A matrix, or a group as (the scalars of an element, elements).
using Table = Kokkos::View<double**, Kokkos::LayoutLeft>;
// @laplace of laplace.tir, for one order.
using Laplace = tensir_laplace_instance;

struct Solution {
  std::vector<double> values;  // at each node
  int iterations = 0;
};

// Both `source` and `boundary` have a value for each node. Throws if the iteration does not converge.
Solution solve(const Mesh& mesh, const Laplace& laplace, const std::vector<double>& source,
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
