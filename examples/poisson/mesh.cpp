#include "mesh.h"

#include <cmath>
#include <numeric>
#include <utility>

namespace poisson {
namespace {

constexpr double pi = 3.14159265358979323846;

using Index = std::array<int, 3>;

// The Gauss-Lobatto-Legendre nodes on [-1, 1].
struct Line {
  std::vector<double> points;
  std::vector<double> weights;
  std::vector<double> derivative;  // column-major
};

// The Legendre polynomials of this degree and the one below.
std::pair<double, double> legendre(int degree, double x) {
  double below = 1;
  double value = x;
  for (int k = 2; k <= degree; ++k)
    below = std::exchange(value, ((2 * k - 1) * x * value - (k - 1) * below) / k);
  return {value, below};
}

Line lobatto_line(int order) {
  const int n = order + 1;
  Line line;
  std::vector<double> values;
  for (int i = 0; i < n; ++i) {
    double x = -std::cos(pi * i / order);
    for (int step = 0; step < 20; ++step) {  // Newton's method
      const auto [value, below] = legendre(order, x);
      x -= (x * value - below) / (n * value);
    }
    values.push_back(legendre(order, x).first);
    line.points.push_back(x);
    line.weights.push_back(2 / (order * n * values[i] * values[i]));
  }
  line.derivative.resize(values.size() * n);
  for (int i = 0; i < n; ++i) {
    for (int l = 0; l < n; ++l) {
      if (l == i) continue;
      line.derivative[i + n * l] = values[i] / values[l] / (line.points[i] - line.points[l]);
      line.derivative[i + n * i] -= line.derivative[i + n * l];  // a constant has no slope
    }
  }
  return line;
}

Index split(int number, int extent) {
  return {number % extent, number / extent % extent, number / extent / extent};
}

Point deform(const Point& at) {
  Point moved = at;
  for (int i = 0; i < 3; ++i)
    moved[i] += 0.1 * std::sin(pi * at[(i + 1) % 3]) * std::sin(pi * at[(i + 2) % 3]);
  return moved;
}

Point cross(const Point& a, const Point& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

double dot(const Point& a, const Point& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

void place_nodes(Mesh& mesh, int cells, const Line& line) {
  const int order = mesh.line_nodes - 1;
  const int edge_nodes = cells * order + 1;
  const int nodes = edge_nodes * edge_nodes * edge_nodes;
  mesh.positions.resize(nodes);
  mesh.is_on_boundary.resize(nodes);
  for (int element = 0; element < mesh.elements; ++element) {
    const Index cell = split(element, cells);
    for (int local = 0; local < mesh.element_nodes; ++local) {
      const Index within = split(local, mesh.line_nodes);
      int node = 0;
      bool is_on_boundary = false;
      Point position{};
      for (int axis = 2; axis >= 0; --axis) {
        const int along = cell[axis] * order + within[axis];
        node = node * edge_nodes + along;
        is_on_boundary = is_on_boundary || along == 0 || along == edge_nodes - 1;
        position[axis] = (cell[axis] + (line.points[within[axis]] + 1) / 2) / cells;
      }
      mesh.node_of_copy.push_back(node);
      mesh.positions[node] = deform(position);
      mesh.is_on_boundary[node] = static_cast<char>(is_on_boundary);
    }
  }
}

void list_copies(Mesh& mesh) {
  mesh.first_copy.resize(mesh.positions.size() + 1);
  for (const int node : mesh.node_of_copy) ++mesh.first_copy[node + 1];
  std::partial_sum(mesh.first_copy.begin(), mesh.first_copy.end(), mesh.first_copy.begin());
  mesh.copies.resize(mesh.node_of_copy.size());
  std::vector<int> next = mesh.first_copy;
  for (std::size_t copy = 0; copy < mesh.copies.size(); ++copy) {
    mesh.copies[next[mesh.node_of_copy[copy]]++] = static_cast<int>(copy);
  }
}

// The element's shape is the polynomial through its nodes.
void measure_element(Mesh& mesh, std::size_t element, const Line& line) {
  const int n = mesh.line_nodes;
  const Index stride{1, n, n * n};
  const int* node_at = &mesh.node_of_copy[element * mesh.element_nodes];
  double* metric = &mesh.metric[element * mesh.element_nodes * 6];
  for (int local = 0; local < mesh.element_nodes; ++local) {
    const Index within = split(local, n);
    const auto on_line = [&](int axis, int l) { return node_at[local + (l - within[axis]) * stride[axis]]; };
    const auto slope = [&](int axis, int l) { return line.derivative[within[axis] + n * l]; };
    std::array<Point, 3> tangents{};
    for (int axis = 0; axis < 3; ++axis) {
      for (int l = 0; l < n; ++l) {
        for (int i = 0; i < 3; ++i) tangents[axis][i] += slope(axis, l) * mesh.positions[on_line(axis, l)][i];
      }
    }
    const std::array<Point, 3> normals{cross(tangents[1], tangents[2]), cross(tangents[2], tangents[0]),
                                       cross(tangents[0], tangents[1])};
    const double jacobian = dot(tangents[0], normals[0]);
    const double weight = line.weights[within[0]] * line.weights[within[1]] * line.weights[within[2]];
    const auto entry = [&](int a, int b) { return weight * dot(normals[a], normals[b]) / jacobian; };
    mesh.mass[node_at[local]] += weight * jacobian;
    for (int a = 0, stored = 0; a < 3; ++a) {
      for (int b = a; b < 3; ++b) metric[local + mesh.element_nodes * stored++] = entry(a, b);
      for (int l = 0; l < n; ++l) mesh.diagonal[on_line(a, l)] += slope(a, l) * entry(a, a) * slope(a, l);
    }
  }
}

}  // namespace

Mesh deformed_cube(int cells, int order) {
  const Line line = lobatto_line(order);
  Mesh mesh;
  mesh.elements = cells * cells * cells;
  mesh.line_nodes = order + 1;
  mesh.element_nodes = mesh.line_nodes * mesh.line_nodes * mesh.line_nodes;
  mesh.derivative = line.derivative;
  place_nodes(mesh, cells, line);
  list_copies(mesh);
  mesh.metric.resize(6 * mesh.copies.size());
  mesh.mass.resize(mesh.positions.size());
  mesh.diagonal.resize(mesh.positions.size());
  for (int element = 0; element < mesh.elements; ++element) measure_element(mesh, element, line);
  return mesh;
}

}  // namespace poisson
