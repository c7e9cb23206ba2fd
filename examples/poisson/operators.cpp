#include "operators.h"

#include "at_gauss_points.h"
#include "at_lobatto_points.h"
#include "mesh.h"

namespace poisson {
namespace {

using common::to_device;

// A matrix, or a `distance` group as (the scalars of an element, elements).
template <class Scalar>
using Table = Kokkos::View<Scalar**, Kokkos::LayoutLeft>;
// An interleaved group, as (lanes, the scalars of an element, blocks).
using Group = Kokkos::View<double***, Kokkos::LayoutLeft>;

// The weights for the mass matrix, and otherwise the metric.
Group geometric_factors(const Discretization& space, int elements) {
  const int lanes =
      space.problem == Problem::bp5 ? static_cast<int>(tensir_lobatto_bp5_find(space.degree, 0)->W) : 8;
  const int q = static_cast<int>(space.rule.points.size());
  const int points = q * q * q;
  const int factors = space.problem == Problem::bp1 ? 1 : 6;
  const Group group("geometric factors", lanes, points * factors, (elements + lanes - 1) / lanes);
  return common::filled(group, [&](const auto& host) {
    for (int element = 0; element < elements; ++element) {
      const std::vector<Geometry> geometry =
          geometry_of(space.part.elements[element].number, space.part.cells, space.rule);
      for (int i = 0; i < points * factors; ++i) {
        const Geometry& at = geometry[i % points];
        host(element % lanes, i, element / lanes) = factors == 1 ? at.weight : at.metric[i / points];
      }
    }
  });
}

// A kernel of bp.tir on all ranks, as a function of its last arguments: the vectors, with the result last.
template <class Instance, class... Tables>
auto assembled(const Assembly& assembly, const Instance* instance, const Tables&... tables) {
  return [=](const auto&... vectors) {
    assembly.run([&](std::int64_t first,
                     std::int64_t count) { instance->run(Space(), first, count, tables..., vectors...); },
                 std::array{vectors...}.back());
  };
}

}  // namespace

Operator operator_of(const Discretization& space) {
  const int degree = space.degree;
  const int n = degree + 1;
  const int elements = static_cast<int>(space.part.elements.size());
  const Values& points = space.rule.points;
  const auto nodes = to_device<Table<std::int32_t>>(space.numbering.nodes, n * n * n, elements);
  const auto b = to_device<Table<double>>(interpolation(lobatto_rule(n).points, points), points.size(), n);
  const auto d = to_device<Table<double>>(differentiation(points), points.size(), points.size());
  const Group g = geometric_factors(space, elements);
  const Assembly assembly(elements, space.numbering.border);
  if (space.problem == Problem::bp1) {
    return {assembly, assembled(assembly, tensir_gauss_bp1_find(degree), nodes, g, b),
            assembled(assembly, tensir_gauss_mass_diagonal_find(degree), nodes, g, b)};
  }
  if (space.problem == Problem::bp3) {
    return {assembly, assembled(assembly, tensir_gauss_bp3_find(degree), nodes, g, b, d),
            assembled(assembly, tensir_gauss_stiffness_diagonal_find(degree), nodes, g, b, d)};
  }
  return {assembly, assembled(assembly, tensir_lobatto_bp5_find(degree, 0), nodes, g, d),
          assembled(assembly, tensir_lobatto_stiffness_diagonal_find(degree, 0), nodes, g, b, d)};
}

std::vector<int> built_degrees() {
  std::vector<int> degrees(tensir_gauss_bp1_count);
  for (int i = 0; i < tensir_gauss_bp1_count; ++i) degrees[i] = static_cast<int>(tensir_gauss_bp1_at(i)->P);
  return degrees;
}

}  // namespace poisson
