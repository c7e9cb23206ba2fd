// The Dubiner polynomials, which are orthogonal on the unit triangle and tetrahedron, and quadrature there.
#pragma once

#include <array>
#include <vector>

namespace tensir::ader_dg {

// Wider than any kernel's type, so that rounding noise is far below every true entry of a matrix.
using Real = long double;
using Point = std::array<Real, 3>;

struct Sample {
  Real value = 0;
  Point gradient{};
};

// All polynomials of a degree below `order`, by rising degree.
std::vector<Sample> tetrahedron_basis(int order, const Point& point);
std::vector<Sample> triangle_basis(int order, Real s, Real t);

struct Node {
  Point point{};  // on the triangle, the last coordinate is 0
  Real weight = 0;
};

// Exact for the product of two polynomials of the basis.
std::vector<Node> tetrahedron_quadrature(int order);
std::vector<Node> triangle_quadrature(int order);

}  // namespace tensir::ader_dg
