// The unit cube in curved hexahedra, on the host. The kernels see only each element's node numbers and
// weights.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "line.h"

namespace poisson {

using Point = std::array<double, 3>;

struct Numbering {
  int unknowns = 0;
  std::vector<std::int32_t> nodes;  // element by element; -1 for a Dirichlet node
};

// With `cells` elements along each edge. Nodes get their numbers as the elements come to them, as in a mesh
// without structure.
Numbering number_nodes(int cells, int degree, bool has_dirichlet_boundary);

// What an element is like at one point of a quadrature rule.
struct Geometry {
  Point position{};
  double weight = 0;               // the rule's, times the volume there
  std::array<double, 6> metric{};  // rr, rs, rt, ss, st and tt, times the weight
};

// At all its points, the first edge fastest.
std::vector<Geometry> geometry_of(int element, int cells, const Rule& rule);

}  // namespace poisson
