// The unit cube in curved hexahedra, on the host. The kernels see only each element's node numbers and
// weights.
#pragma once

#include <array>
#include <vector>

#include "line.h"

namespace poisson {

using Point = std::array<double, 3>;
using Index = std::array<int, 3>;

// The place of an element in the cube, or of a node in its element.
inline Index split(int number, int extent) {
  return {number % extent, number / extent % extent, number / extent / extent};
}

// What an element is like at one point of a quadrature rule.
struct Geometry {
  Point position{};
  double weight = 0;               // the rule's, times the volume there
  std::array<double, 6> metric{};  // rr, rs, rt, ss, st and tt, times the weight
};

// At all its points, the first edge fastest.
std::vector<Geometry> geometry_of(int element, int cells, const Rule& rule);

}  // namespace poisson
