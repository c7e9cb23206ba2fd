// A deformed cube of hexahedral spectral elements, on the host.
#pragma once

#include <array>
#include <vector>

namespace poisson {

using Point = std::array<double, 3>;

// Each element has its own copy of its (order + 1)^3 nodes. Copies are numbered element by element, as
// the kernel holds them; nodes are numbered once for the whole mesh.
struct Mesh {
  int elements = 0;
  int line_nodes = 0;
  int element_nodes = 0;
  std::vector<double> derivative;  // the kernel's D
  std::vector<double> metric;      // the kernel's G
  std::vector<int> node_of_copy;

  // For each node.
  std::vector<Point> positions;
  std::vector<char> is_on_boundary;
  std::vector<double> mass;      // the diagonal mass matrix
  std::vector<double> diagonal;  // of the stiffness matrix, without its mixed derivatives
  // The copies of node i are copies[first_copy[i]] up to copies[first_copy[i + 1]].
  std::vector<int> first_copy;
  std::vector<int> copies;
};

// With `cells` elements along each edge. Its faces are curved, inside and on the boundary.
Mesh deformed_cube(int cells, int order);

}  // namespace poisson
