// Polynomials and quadrature along one edge of an element, on [-1, 1].
#pragma once

#include <vector>

namespace poisson {

inline constexpr double pi = 3.14159265358979323846;

using Values = std::vector<double>;

struct Rule {
  Values points;
  Values weights;
};

Rule gauss_rule(int points);
// Its points include both ends, and are the nodes of an element.
Rule lobatto_rule(int points);

// Both are column-major, with a column for each node.
Values interpolation(const Values& nodes, const Values& points);
Values differentiation(const Values& nodes);

// Applies a matrix, or its transpose, along all three edges of a cube of values.
Values along_each_edge(const Values& matrix, int rows, Values cube, bool is_transposed = false);

}  // namespace poisson
