#include "matrices.h"

#include <algorithm>
#include <cmath>

#include "ir/testing.h"

namespace tensir::ader_dg {
namespace {

constexpr Real tolerance = 1e-12L;

Matrix operator*(const Matrix& a, const Matrix& b) {
  Matrix product(a.size(), std::vector<Real>(b[0].size()));
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t k = 0; k < b.size(); ++k) {
      for (std::size_t j = 0; j < b[0].size(); ++j) product[i][j] += a[i][k] * b[k][j];
    }
  }
  return product;
}

Real distance(const Matrix& a, const Matrix& b) {
  Real largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < a[0].size(); ++j) largest = std::max(largest, std::abs(a[i][j] - b[i][j]));
  }
  return largest;
}

Matrix row_of(const std::vector<Sample>& samples) {
  Matrix row(1);
  for (const Sample& sample : samples) row[0].push_back(sample.value);
  return row;
}

int nonzeros(const Matrix& matrix) {
  int count = 0;
  for (const auto& row : matrix) count += static_cast<int>(row.size() - std::ranges::count(row, 0));
  return count;
}

TEST_CASE("the basis is orthogonal, with the norms that theory gives") {
  const int order = GENERATE(1, 2, 5);
  const int modes = element_modes(order);
  Matrix mass(modes, std::vector<Real>(modes));
  Matrix expected = mass;
  for (const Node& node : tetrahedron_quadrature(order)) {
    const std::vector<Sample> basis = tetrahedron_basis(order, node.point);
    for (int k = 0; k < modes; ++k) {
      for (int l = 0; l < modes; ++l) mass[k][l] += node.weight * basis[k].value * basis[l].value;
    }
  }
  for (int degree = 0, k = 0; degree < order; ++degree) {
    for (int r = 0; r <= degree; ++r) {
      for (int q = 0; q + r <= degree; ++q, ++k) {
        expected[k][k] = 1.0L / ((2 * (degree - q - r) + 1) * (2 * (degree - r) + 2) * (2 * degree + 3));
      }
    }
  }
  CHECK(distance(mass, expected) < tolerance);
}

TEST_CASE("the derivative matrix agrees with a difference quotient") {
  const int axis = GENERATE(0, 1, 2);
  constexpr Real step = 1e-7L;
  const Point at{0.21L, 0.13L, 0.37L};
  Point before = at;
  Point after = at;
  before[axis] -= step;
  after[axis] += step;
  Matrix quotient = row_of(tetrahedron_basis(5, after));
  const Matrix lower = row_of(tetrahedron_basis(5, before));
  for (std::size_t k = 0; k < lower[0].size(); ++k)
    quotient[0][k] = (quotient[0][k] - lower[0][k]) / (2 * step);
  CHECK(distance(row_of(tetrahedron_basis(5, at)) * derivative(5, axis), quotient) < 1e-9L);
}

TEST_CASE("stiffness, derivative, lift and trace obey the divergence theorem") {
  const int order = GENERATE(2, 4, 6);
  const int axis = GENERATE(0, 1, 2);
  // The slanted face looks along every axis, and face 2 - axis against this one.
  const Matrix out = lift(order, 3) * trace(order, 3);
  const Matrix in = lift(order, 2 - axis) * trace(order, 2 - axis);
  const Matrix strong = derivative(order, axis);
  Matrix total = stiffness(order, axis);
  for (std::size_t k = 0; k < total.size(); ++k) {
    for (std::size_t l = 0; l < total.size(); ++l) total[k][l] += strong[k][l] + in[k][l];
  }
  CHECK(distance(total, out) < tolerance);
}

TEST_CASE("trace and flip keep the values at a point of a face") {
  const int order = 5;
  const Real s = 0.17L;
  const Real t = 0.58L;
  const Matrix here = row_of(triangle_basis(order, s, t));
  for (int face = 0; face < 4; ++face) {
    CHECK(distance(here * trace(order, face), row_of(tetrahedron_basis(order, on_face(face, s, t)))) <
          tolerance);
  }
  for (int orientation = 0; orientation < 3; ++orientation) {
    const Point there = seen_by_neighbor(orientation, s, t);
    const Matrix matrix = flip(order, orientation);
    CHECK(distance(here * matrix, row_of(triangle_basis(order, there[0], there[1]))) < tolerance);
    CHECK(distance(here * matrix * matrix, here) < tolerance);
  }
}

TEST_CASE("zeros are exact") {
  // Each derivative lowers the degree, so the product of `order` of them has no entry at all.
  const Matrix x = derivative(4, 0);
  CHECK(nonzeros(x * derivative(4, 1) * derivative(4, 2)) > 0);
  CHECK(nonzeros(x * derivative(4, 1) * derivative(4, 2) * x) == 0);
  // Mirroring the triangle in its axis of symmetry only changes signs.
  CHECK(nonzeros(flip(6, 1)) == face_modes(6));
}

TEST_CASE("no entry is near the threshold below which it would be taken for zero") {
  const int order = highest_order;
  for (const Matrix& matrix :
       {derivative(order, 2), stiffness(order, 1), trace(order, 3), lift(order, 2), flip(order, 0)}) {
    Real smallest = 1;
    for (const auto& row : matrix) {
      for (const Real entry : row) smallest = entry == 0 ? smallest : std::min(smallest, std::abs(entry));
    }
    CHECK(smallest > 1e-9L);
  }
}

}  // namespace
}  // namespace tensir::ader_dg
