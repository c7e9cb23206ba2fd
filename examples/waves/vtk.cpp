#include "vtk.h"

#include <numeric>

#include "shapes.h"

namespace waves {
namespace {

constexpr std::uint8_t quadratic_tetrahedron = 24;

std::vector<float> positions(const Mesh& mesh) {
  const std::vector<tensir::ader_dg::Node> nodes = vtk_nodes();
  std::vector<float> all;
  for (const Element& element : mesh.elements) {
    for (const tensir::ader_dg::Node& node : nodes) {
      Vector position = element.corners[0];
      for (int axis = 0; axis < 3; ++axis) {
        position = position +
                   static_cast<double>(node.point[axis]) * (element.corners[axis + 1] - element.corners[0]);
      }
      all.insert(all.end(), position.begin(), position.end());
    }
  }
  return all;
}

std::vector<float> some_quantities(const std::vector<double>& samples, int first, int count) {
  std::vector<float> some;
  for (auto point = samples.begin(); point != samples.end(); point += quantities) {
    some.insert(some.end(), point + first, point + first + count);
  }
  return some;
}

}  // namespace

std::vector<tensir::ader_dg::Node> vtk_nodes() {
  return {{{0, 0, 0}},     {{1, 0, 0}},   {{0, 1, 0}},   {{0, 0, 1}},     {{0.5, 0, 0}},
          {{0.5, 0.5, 0}}, {{0, 0.5, 0}}, {{0, 0, 0.5}}, {{0.5, 0, 0.5}}, {{0, 0.5, 0.5}}};
}

common::Piece vtk_piece(const Mesh& mesh, const std::vector<double>& samples) {
  std::vector<std::int64_t> connectivity(samples.size() / quantities);
  std::iota(connectivity.begin(), connectivity.end(), 0);
  return {quadratic_tetrahedron,
          static_cast<int>(vtk_nodes().size()),
          positions(mesh),
          std::move(connectivity),
          {{"velocity", 3, some_quantities(samples, stresses, 3)},
           {"stress", stresses, some_quantities(samples, 0, stresses)}}};
}

}  // namespace waves
