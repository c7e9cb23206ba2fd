#include "mesh.h"

#include <cmath>

namespace poisson {
namespace {

Point cross(const Point& a, const Point& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

double dot(const Point& a, const Point& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

// A bulge moves the inside of the cube along one direction, and leaves its faces in place.
Geometry deformed(const Point& plain, double half_width, double weight) {
  constexpr Point direction{0.10, -0.07, 0.05};
  const Point sines{std::sin(pi * plain[0]), std::sin(pi * plain[1]), std::sin(pi * plain[2])};
  Geometry geometry;
  std::array<Point, 3> tangents{};
  for (int axis = 0; axis < 3; ++axis) {
    geometry.position[axis] = plain[axis] + direction[axis] * sines[0] * sines[1] * sines[2];
    const double slope = pi * std::cos(pi * plain[axis]) * sines[(axis + 1) % 3] * sines[(axis + 2) % 3];
    for (int i = 0; i < 3; ++i) tangents[axis][i] = half_width * ((i == axis ? 1 : 0) + direction[i] * slope);
  }
  const std::array<Point, 3> normals{cross(tangents[1], tangents[2]), cross(tangents[2], tangents[0]),
                                     cross(tangents[0], tangents[1])};
  const double jacobian = dot(tangents[0], normals[0]);
  geometry.weight = weight * jacobian;
  for (int a = 0, stored = 0; a < 3; ++a) {
    for (int b = a; b < 3; ++b) geometry.metric[stored++] = weight * dot(normals[a], normals[b]) / jacobian;
  }
  return geometry;
}

}  // namespace

std::vector<Geometry> geometry_of(int element, int cells, const Rule& rule) {
  const int q = static_cast<int>(rule.points.size());
  std::vector<Geometry> points;
  for (int point = 0; point < q * q * q; ++point) {
    Point plain{};
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const int along = split(point, q)[axis];
      plain[axis] = (split(element, cells)[axis] + (rule.points[along] + 1) / 2) / cells;
      weight *= rule.weights[along];
    }
    points.push_back(deformed(plain, 0.5 / cells, weight));
  }
  return points;
}

}  // namespace poisson
