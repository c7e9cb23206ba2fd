#include "discretization.h"

#include <cmath>

#include "mesh.h"

namespace poisson {
namespace {

double exact(const Point& at) {
  return std::sin(pi * at[0]) * std::sin(2 * pi * at[1]) * std::sin(pi * at[2]);
}

// BP1 projects the solution, and the others solve -laplace(u) = f.
double source(Problem problem, const Point& at) {
  return (problem == Problem::bp1 ? 1 : 6 * pi * pi) * exact(at);
}

}  // namespace

Discretization discretize(Problem problem, int degree, const Part& part) {
  Numbering numbering = number_nodes(part, degree, problem != Problem::bp1);
  const long unknowns_of_all = std::lround(common::over_ranks(common::Fold::sum, numbering.owned));
  return {problem,
          degree,
          part,
          std::move(numbering),
          problem == Problem::bp5 ? lobatto_rule(degree + 1) : gauss_rule(degree + 2),
          unknowns_of_all};
}

Values load_of(const Discretization& space) {
  const Values basis = interpolation(lobatto_rule(space.degree + 1).points, space.rule.points);
  Values load(space.numbering.unknowns);
  auto node = space.numbering.nodes.begin();
  for (const Element& element : space.part.elements) {
    Values weighted;
    for (const Geometry& at : geometry_of(element.number, space.part.cells, space.rule))
      weighted.push_back(at.weight * source(space.problem, at.position));
    for (const double integral :
         along_each_edge(basis, static_cast<int>(space.rule.points.size()), weighted, true)) {
      if (const int number = *node++; number >= 0) load[number] += integral;
    }
  }
  return load;
}

double error_of(const Discretization& space, const Values& solution) {
  const int n = space.degree + 1;
  const Rule rule = gauss_rule(n + 2);
  const Values basis = interpolation(lobatto_rule(n).points, rule.points);
  double square = 0;
  auto node = space.numbering.nodes.begin();
  for (const Element& element : space.part.elements) {
    Values values;
    for (int i = 0; i < n * n * n; ++i, ++node) values.push_back(*node < 0 ? 0 : solution[*node]);
    values = along_each_edge(basis, n + 2, values);
    auto value = values.begin();
    for (const Geometry& at : geometry_of(element.number, space.part.cells, rule))
      square += at.weight * std::pow(*value++ - exact(at.position), 2);
  }
  return std::sqrt(common::over_ranks(common::Fold::sum, square));
}

}  // namespace poisson
