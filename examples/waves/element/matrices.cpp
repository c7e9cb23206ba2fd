#include "matrices.h"

#include <cmath>
#include <functional>
#include <limits>
#include <sstream>

namespace tensir::ader_dg {
namespace {

// The values of a family of polynomials at a point.
using Family = std::function<std::vector<Real>(const Point&)>;

// Between polynomials of norm 1, an integral below this is rounding noise.
constexpr Real noise = 1e-13L;

std::vector<Real> values(const std::vector<Sample>& samples) {
  std::vector<Real> result;
  result.reserve(samples.size());
  for (const Sample& sample : samples) result.push_back(sample.value);
  return result;
}

Family in_element(int order) {
  return [=](const Point& at) { return values(tetrahedron_basis(order, at)); };
}

Family slopes(int order, int axis) {
  return [=](const Point& at) {
    std::vector<Real> result;
    for (const Sample& sample : tetrahedron_basis(order, at)) result.push_back(sample.gradient[axis]);
    return result;
  };
}

Family in_triangle(int order) {
  return [=](const Point& at) { return values(triangle_basis(order, at[0], at[1])); };
}

Family restricted(int order, int face) {
  return [=](const Point& at) { return values(tetrahedron_basis(order, on_face(face, at[0], at[1]))); };
}

std::vector<Real> masses(const std::vector<Node>& nodes, const Family& family) {
  std::vector<Real> result(family({}).size());
  for (const Node& node : nodes) {
    const std::vector<Real> at_node = family(node.point);
    for (std::size_t k = 0; k < result.size(); ++k) result[k] += node.weight * at_node[k] * at_node[k];
  }
  return result;
}

// The integrals of rows[k] * columns[l], divided by row_masses[k].
Matrix project(const std::vector<Node>& nodes, const Family& rows, const Family& columns,
               const std::vector<Real>& row_masses) {
  const std::vector<Real> row_sizes = masses(nodes, rows);
  const std::vector<Real> column_sizes = masses(nodes, columns);
  Matrix matrix(row_sizes.size(), std::vector<Real>(column_sizes.size()));
  for (const Node& node : nodes) {
    const std::vector<Real> left = rows(node.point);
    const std::vector<Real> right = columns(node.point);
    for (std::size_t k = 0; k < left.size(); ++k) {
      for (std::size_t l = 0; l < right.size(); ++l) matrix[k][l] += node.weight * left[k] * right[l];
    }
  }
  for (std::size_t k = 0; k < row_sizes.size(); ++k) {
    for (std::size_t l = 0; l < column_sizes.size(); ++l) {
      const bool is_zero = std::abs(matrix[k][l]) <= noise * std::sqrt(row_sizes[k] * column_sizes[l]);
      matrix[k][l] = is_zero ? 0 : matrix[k][l] / row_masses[k];
    }
  }
  return matrix;
}

std::vector<Real> face_masses(int order) { return masses(triangle_quadrature(order), in_triangle(order)); }

}  // namespace

std::vector<Real> element_masses(int order) {
  return masses(tetrahedron_quadrature(order), in_element(order));
}

Point on_face(int face, Real s, Real t) {
  return std::array<Point, 4>{{{t, s, 0}, {s, 0, t}, {0, t, s}, {1 - s - t, s, t}}}.at(face);
}

Point seen_by_neighbor(int orientation, Real s, Real t) {
  return std::array<Point, 3>{{{t, s, 0}, {1 - s - t, t, 0}, {s, 1 - s - t, 0}}}.at(orientation);
}

Matrix derivative(int order, int axis) {
  return project(tetrahedron_quadrature(order), in_element(order), slopes(order, axis),
                 element_masses(order));
}

Matrix stiffness(int order, int axis) {
  return project(tetrahedron_quadrature(order), slopes(order, axis), in_element(order),
                 element_masses(order));
}

Matrix trace(int order, int face) {
  return project(triangle_quadrature(order), in_triangle(order), restricted(order, face), face_masses(order));
}

Matrix lift(int order, int face) {
  return project(triangle_quadrature(order), restricted(order, face), in_triangle(order),
                 element_masses(order));
}

Matrix flip(int order, int orientation) {
  const Family theirs = [=](const Point& at) {
    return in_triangle(order)(seen_by_neighbor(orientation, at[0], at[1]));
  };
  return project(triangle_quadrature(order), in_triangle(order), theirs, face_masses(order));
}

std::string matrix_market(const Matrix& matrix) {
  std::ostringstream entries;
  entries.precision(std::numeric_limits<double>::max_digits10);
  int count = 0;
  for (std::size_t column = 0; column < matrix[0].size(); ++column) {
    for (std::size_t row = 0; row < matrix.size(); ++row) {
      if (matrix[row][column] == 0) continue;
      entries << row + 1 << ' ' << column + 1 << ' ' << static_cast<double>(matrix[row][column]) << '\n';
      ++count;
    }
  }
  std::ostringstream file;
  file << "%%MatrixMarket matrix coordinate real general\n"
       << matrix.size() << ' ' << matrix[0].size() << ' ' << count << '\n'
       << entries.str();
  return file.str();
}

}  // namespace tensir::ader_dg
