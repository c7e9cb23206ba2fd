// The matrices of the CEED benchmark problems, which are never formed.
#pragma once

#include <Kokkos_Core.hpp>
#include <functional>
#include <vector>

#include "mesh.h"

namespace poisson {

using Space = Kokkos::DefaultExecutionSpace;
using Vector = Kokkos::View<double*>;

enum class Problem { bp1 = 1, bp3 = 3, bp5 = 5 };

struct Discretization {
  Problem problem;
  int degree;
  int cells;  // along an edge of the cube
  Numbering numbering;
  Rule rule;
};

Discretization discretize(Problem problem, int degree, int cells);

struct Operator {
  std::function<void(const Vector& u, const Vector& v)> add_product;
  std::function<void(const Vector& v)> add_diagonal;
};

Operator operator_of(const Discretization& space);
std::vector<int> built_degrees();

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
