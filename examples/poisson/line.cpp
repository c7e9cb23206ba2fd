#include "line.h"

#include <cmath>
#include <utility>

namespace poisson {
namespace {

constexpr int newton_steps = 20;

// The Legendre polynomials of this degree and the one below.
std::pair<double, double> legendre(int degree, double x) {
  double below = 1;
  double value = x;
  for (int k = 2; k <= degree; ++k)
    below = std::exchange(value, ((2 * k - 1) * x * value - (k - 1) * below) / k);
  return {value, below};
}

// The product of x - node over all nodes but one.
double product_without(const Values& nodes, std::size_t left_out, double x) {
  double product = 1;
  for (std::size_t node = 0; node < nodes.size(); ++node) product *= node == left_out ? 1 : x - nodes[node];
  return product;
}

}  // namespace

Rule gauss_rule(int points) {
  Rule rule;
  for (int i = 0; i < points; ++i) {
    double x = -std::cos(pi * (i + 0.75) / (points + 0.5));
    double slope = 1;
    for (int step = 0; step < newton_steps; ++step) {
      const auto [value, below] = legendre(points, x);
      slope = points * (x * value - below) / (x * x - 1);
      x -= value / slope;
    }
    rule.points.push_back(x);
    rule.weights.push_back(2 / ((1 - x * x) * slope * slope));
  }
  return rule;
}

Rule lobatto_rule(int points) {
  const int degree = points - 1;
  Rule rule;
  for (int i = 0; i < points; ++i) {
    double x = -std::cos(pi * i / degree);
    for (int step = 0; step < newton_steps; ++step) {
      const auto [value, below] = legendre(degree, x);
      x -= (x * value - below) / (points * value);
    }
    rule.points.push_back(x);
    rule.weights.push_back(2 / (degree * points * std::pow(legendre(degree, x).first, 2)));
  }
  return rule;
}

Values interpolation(const Values& nodes, const Values& points) {
  Values matrix;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    for (const double x : points)
      matrix.push_back(product_without(nodes, node, x) / product_without(nodes, node, nodes[node]));
  }
  return matrix;
}

Values differentiation(const Values& nodes) {
  const std::size_t n = nodes.size();
  Values matrix(n * n);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t l = 0; l < n; ++l) {
      if (l == i) continue;
      matrix[i + n * l] =
          product_without(nodes, i, nodes[i]) / product_without(nodes, l, nodes[l]) / (nodes[i] - nodes[l]);
      matrix[i + n * i] -= matrix[i + n * l];  // a constant has no slope
    }
  }
  return matrix;
}

// Each pass takes the first edge, and leaves it last.
Values along_each_edge(const Values& matrix, int rows, Values cube, bool is_transposed) {
  const std::size_t columns = matrix.size() / rows;
  const std::size_t from = is_transposed ? rows : columns;
  const std::size_t to = matrix.size() / from;
  for (int edge = 0; edge < 3; ++edge) {
    const std::size_t lines = cube.size() / from;
    Values next(lines * to);
    for (std::size_t i = 0; i < to; ++i) {
      for (std::size_t line = 0; line < lines; ++line) {
        for (std::size_t l = 0; l < from; ++l)
          next[line + lines * i] +=
              matrix[is_transposed ? l + rows * i : i + rows * l] * cube[l + from * line];
      }
    }
    cube = std::move(next);
  }
  return cube;
}

}  // namespace poisson
