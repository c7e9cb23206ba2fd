#include "basis.h"

#include <cmath>
#include <utility>

namespace tensir::ader_dg {
namespace {

Sample operator*(const Sample& a, const Sample& b) {
  Sample product{a.value * b.value};
  for (int d = 0; d < 3; ++d) product.gradient[d] = a.gradient[d] * b.value + a.value * b.gradient[d];
  return product;
}

Sample combine(Real x, const Sample& a, Real y, const Sample& b) {
  Sample sum{x * a.value + y * b.value};
  for (int d = 0; d < 3; ++d) sum.gradient[d] = x * a.gradient[d] + y * b.gradient[d];
  return sum;
}

Sample affine(Real constant, const Point& slope, const Point& at) {
  return {constant + slope[0] * at[0] + slope[1] * at[1] + slope[2] * at[2], slope};
}

// w^n P(u / w), for the Jacobi polynomial P of degree n and weights (alpha, 0). The recurrence never
// divides by w, which vanishes on an edge of the element.
Sample jacobi(int n, Real alpha, const Sample& u, const Sample& w) {
  Sample previous{1};
  if (n == 0) return previous;
  Sample current = combine((alpha + 2) / 2, u, alpha / 2, w);
  for (int k = 2; k <= n; ++k) {
    const Real c = 2 * k + alpha;
    const Real divisor = 2 * k * (k + alpha) * (c - 2);
    const Sample linear = combine(c * (c - 2), u, alpha * alpha, w);
    const Sample next = combine((c - 1) / divisor, linear * current,
                                -2 * (k + alpha - 1) * (k - 1) * c / divisor, w * w * previous);
    previous = std::exchange(current, next);
  }
  return current;
}

// On the interval from 0 to 1, by Newton's method on the Legendre polynomial.
std::vector<Node> gauss_legendre(int count) {
  std::vector<Node> nodes;
  for (int i = 0; i < count; ++i) {
    Real x = std::cos(std::acos(Real{-1}) * (i + 0.75L) / (count + 0.5L));
    Sample legendre;
    for (int step = 0; step < 10; ++step) {
      legendre = jacobi(count, 0, {x, {1, 0, 0}}, {1});
      x -= legendre.value / legendre.gradient[0];
    }
    nodes.push_back({{(x + 1) / 2}, 1 / ((1 - x * x) * legendre.gradient[0] * legendre.gradient[0])});
  }
  return nodes;
}

// The quadrature of the cone over a simplex of `dimension` coordinates.
std::vector<Node> cone_over(const std::vector<Node>& base, int dimension, int order) {
  std::vector<Node> nodes;
  for (const Node& level : gauss_legendre(order + 1)) {
    const Real shrink = 1 - level.point[0];
    for (Node node : base) {
      for (int d = 0; d < dimension; ++d) {
        node.point[d] *= shrink;
        node.weight *= shrink;
      }
      node.point[dimension] = level.point[0];
      node.weight *= level.weight;
      nodes.push_back(node);
    }
  }
  return nodes;
}

Sample dubiner(int p, int q, int r, const Point& at) {
  return jacobi(p, 0, affine(-1, {2, 1, 1}, at), affine(1, {0, -1, -1}, at)) *
         jacobi(q, 2 * p + 1, affine(-1, {0, 2, 1}, at), affine(1, {0, 0, -1}, at)) *
         jacobi(r, 2 * (p + q) + 2, affine(-1, {0, 0, 2}, at), {1});
}

}  // namespace

std::vector<Sample> tetrahedron_basis(int order, const Point& point) {
  std::vector<Sample> samples;
  for (int degree = 0; degree < order; ++degree) {
    for (int r = 0; r <= degree; ++r) {
      for (int q = 0; q + r <= degree; ++q) samples.push_back(dubiner(degree - q - r, q, r, point));
    }
  }
  return samples;
}

std::vector<Sample> triangle_basis(int order, Real s, Real t) {
  std::vector<Sample> samples;
  for (int degree = 0; degree < order; ++degree) {
    for (int q = 0; q <= degree; ++q) samples.push_back(dubiner(degree - q, q, 0, {s, t, 0}));
  }
  return samples;
}

std::vector<Node> triangle_quadrature(int order) { return cone_over(gauss_legendre(order + 1), 1, order); }

std::vector<Node> tetrahedron_quadrature(int order) {
  return cone_over(triangle_quadrature(order), 2, order);
}

}  // namespace tensir::ader_dg
