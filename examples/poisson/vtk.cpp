#include "vtk.h"

#include "mesh.h"

namespace poisson {

common::Piece vtk_piece(const Part& part, int degree) {
  constexpr std::uint8_t hexahedron = 12;
  const int n = degree + 1;
  const Rule nodes = lobatto_rule(n);
  common::Piece piece{hexahedron, 8};
  for (const Element& element : part.elements) {
    const auto first = static_cast<std::int64_t>(piece.positions.size() / 3);
    for (const Geometry& at : geometry_of(element.number, part.cells, nodes))
      piece.positions.insert(piece.positions.end(), at.position.begin(), at.position.end());
    for (int cell = 0; cell < degree * degree * degree; ++cell) {
      const auto [i, j, k] = split(cell, degree);
      for (const int layer : {k, k + 1}) {
        for (const int corner : {0, 1, n + 1, n})
          piece.connectivity.push_back(first + i + n * (j + n * layer) + corner);
      }
    }
  }
  return piece;
}

common::PointField vtk_field(const Discretization& space, const Values& solution) {
  common::PointField field{"BP" + std::to_string(static_cast<int>(space.problem))};
  for (const int node : space.numbering.nodes)
    field.values.push_back(node < 0 ? 0 : static_cast<float>(solution[node]));
  return field;
}

}  // namespace poisson
