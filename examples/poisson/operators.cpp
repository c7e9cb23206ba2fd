#include "operators.h"

#include "at_gauss_points.h"
#include "at_lobatto_points.h"

namespace poisson {
namespace {

// A matrix, or a `distance` group as (the scalars of an element, elements).
template <class Scalar>
using Table = Kokkos::View<Scalar**, Kokkos::LayoutLeft>;
// An interleaved group, as (lanes, the scalars of an element, blocks).
using Group = Kokkos::View<double***, Kokkos::LayoutLeft>;

// The weights for the mass matrix, and otherwise the metric.
Group geometric_factors(const Discretization& space, int elements) {
  constexpr int lanes = 8;
  const int q = static_cast<int>(space.rule.points.size());
  const int points = q * q * q;
  const int factors = space.problem == Problem::bp1 ? 1 : 6;
  const Group group("geometric factors", lanes, points * factors, (elements + lanes - 1) / lanes);
  const auto host = Kokkos::create_mirror_view(group);
  for (int element = 0; element < elements; ++element) {
    const std::vector<Geometry> geometry = geometry_of(element, space.cells, space.rule);
    for (int i = 0; i < points * factors; ++i) {
      const Geometry& at = geometry[i % points];
      host(element % lanes, i, element / lanes) = factors == 1 ? at.weight : at.metric[i / points];
    }
  }
  Kokkos::deep_copy(group, host);
  return group;
}

}  // namespace

Discretization discretize(Problem problem, int degree, int cells) {
  return {problem, degree, cells, number_nodes(cells, degree, problem != Problem::bp1),
          problem == Problem::bp5 ? lobatto_rule(degree + 1) : gauss_rule(degree + 2)};
}

Operator operator_of(const Discretization& space) {
  const int degree = space.degree;
  const int n = degree + 1;
  const int elements = space.cells * space.cells * space.cells;
  const Values& points = space.rule.points;
  const auto nodes = to_device<Table<std::int32_t>>(space.numbering.nodes, n * n * n, elements);
  const auto b = to_device<Table<double>>(interpolation(lobatto_rule(n).points, points), points.size(), n);
  const auto d = to_device<Table<double>>(differentiation(points), points.size(), points.size());
  const Group g = geometric_factors(space, elements);
  if (space.problem == Problem::bp1) {
    return {[=](const Vector& u, const Vector& v) {
              tensir_gauss_bp1_find(degree)->run(Space(), 0, elements, nodes, g, b, u, v);
            },
            [=](const Vector& v) {
              tensir_gauss_mass_diagonal_find(degree)->run(Space(), 0, elements, nodes, g, b, v);
            }};
  }
  if (space.problem == Problem::bp3) {
    return {[=](const Vector& u, const Vector& v) {
              tensir_gauss_bp3_find(degree)->run(Space(), 0, elements, nodes, g, b, d, u, v);
            },
            [=](const Vector& v) {
              tensir_gauss_stiffness_diagonal_find(degree)->run(Space(), 0, elements, nodes, g, b, d, v);
            }};
  }
  return {[=](const Vector& u, const Vector& v) {
            tensir_lobatto_bp5_find(degree, 0)->run(Space(), 0, elements, nodes, g, d, u, v);
          },
          [=](const Vector& v) {
            tensir_lobatto_stiffness_diagonal_find(degree, 0)->run(Space(), 0, elements, nodes, g, b, d, v);
          }};
}

std::vector<int> built_degrees() {
  std::vector<int> degrees(tensir_gauss_bp1_count);
  for (int i = 0; i < tensir_gauss_bp1_count; ++i) degrees[i] = static_cast<int>(tensir_gauss_bp1_at(i)->P);
  return degrees;
}

}  // namespace poisson
