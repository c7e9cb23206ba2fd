#include "mesh.h"

#include <algorithm>
#include <cstdint>
#include <random>
#include <set>
#include <tuple>
#include <utility>

namespace waves {
namespace {

// The corners of each face, in the order of ader_dg::on_face.
constexpr std::array<std::array<int, 3>, 4> face_corners{{{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}}};

constexpr double largest_displacement = 0.1;  // of a cell, along each axis

struct Vertex {
  int number = 0;
  Vector displacement{};
};

std::vector<Vertex> random_vertices(int count, std::mt19937& random) {
  std::uniform_real_distribution<double> shift(-largest_displacement, largest_displacement);
  std::vector<Vertex> vertices(count);
  for (int i = 0; i < count; ++i) vertices[i] = {i, {shift(random), shift(random), shift(random)}};
  std::shuffle(vertices.begin(), vertices.end(), random);
  return vertices;
}

// The place of the centre on a Z-shaped curve through the unit cube.
std::uint32_t morton_code(const Element& element) {
  constexpr int bits = 10;
  const Vector centre =
      0.25 * (element.corners[0] + element.corners[1] + element.corners[2] + element.corners[3]);
  std::uint32_t code = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const auto place = static_cast<std::uint32_t>(std::clamp(centre[axis], 0.0, 1.0) * ((1 << bits) - 1));
    for (int bit = 0; bit < bits; ++bit) code |= (place >> bit & 1) << (3 * bit + axis);
  }
  return code;
}

std::array<int, 3> face_vertices(const Element& element, int face) {
  const std::array<int, 3>& corners = face_corners[face];
  return {element.vertices[corners[0]], element.vertices[corners[1]], element.vertices[corners[2]]};
}

}  // namespace

std::vector<Element> random_cube(int cells, Boundary boundary) {
  std::mt19937 random(cells);
  const int layers = boundary == Boundary::periodic ? cells : cells + 1;
  const std::vector<Vertex> vertices = random_vertices(cells * cells * layers, random);
  using Place = std::array<int, 3>;
  const auto element_at = [&](const std::array<Place, 4>& places) {
    Element element;
    for (int corner = 0; corner < 4; ++corner) {
      const auto [x, y, z] = places[corner];
      Vertex vertex = vertices[x % cells + cells * (y % cells + cells * (z % layers))];
      if (boundary == Boundary::free_surface && z % cells == 0) vertex.displacement[2] = 0;
      element.vertices[corner] = vertex.number;
      element.corners[corner] = 1.0 / cells * (Vector{1.0 * x, 1.0 * y, 1.0 * z} + vertex.displacement);
    }
    return element;
  };

  std::vector<Element> elements;
  for (int cell = 0; cell < cells * cells * cells; ++cell) {
    // One element for each path along three edges, from the cell's lowest corner to its highest.
    std::array<int, 3> axes{0, 1, 2};
    do {
      std::array<Place, 4> places{{{cell % cells, cell / cells % cells, cell / cells / cells}}};
      for (int edge = 0; edge < 3; ++edge) {
        places[edge + 1] = places[edge];
        ++places[edge + 1][axes[edge]];
      }
      std::shuffle(places.begin(), places.end(), random);
      if (volume(element_at(places)) < 0) std::swap(places[0], places[1]);
      elements.push_back(element_at(places));
    } while (std::next_permutation(axes.begin(), axes.end()));
  }
  std::shuffle(elements.begin(), elements.end(), random);
  return elements;
}

void sort_by_location(std::vector<Element>& elements) {
  std::sort(elements.begin(), elements.end(),
            [](const Element& a, const Element& b) { return morton_code(a) < morton_code(b); });
}

Mesh connect(std::vector<Element> elements) {
  struct Face {
    std::array<int, 3> sorted_vertices;
    int element;
    int side;
  };
  std::vector<Face> faces;
  for (int element = 0; element < static_cast<int>(elements.size()); ++element) {
    for (int side = 0; side < 4; ++side) {
      std::array<int, 3> vertices = face_vertices(elements[element], side);
      std::sort(vertices.begin(), vertices.end());
      faces.push_back({vertices, element, side});
    }
  }
  std::sort(faces.begin(), faces.end(),
            [](const Face& a, const Face& b) { return a.sorted_vertices < b.sorted_vertices; });

  std::vector<std::array<Link, 4>> links(elements.size());
  const auto link = [&](const Face& ours, const Face& theirs) {
    const int first = face_vertices(elements[ours.element], ours.side)[0];
    const std::array<int, 3> seen = face_vertices(elements[theirs.element], theirs.side);
    const auto orientation = static_cast<int>(std::find(seen.begin(), seen.end(), first) - seen.begin());
    links[ours.element][ours.side] = {theirs.element, theirs.side, orientation};
  };
  for (std::size_t i = 1; i < faces.size(); ++i) {
    if (faces[i - 1].sorted_vertices != faces[i].sorted_vertices) continue;
    link(faces[i - 1], faces[i]);
    link(faces[i], faces[i - 1]);
  }
  return {std::move(elements), std::move(links)};
}

int count_ways_to_meet(const Mesh& mesh) {
  std::set<std::tuple<int, int, int>> ways;
  for (const std::array<Link, 4>& links : mesh.links) {
    for (int face = 0; face < 4; ++face) {
      if (links[face].neighbor >= 0) ways.emplace(face, links[face].side, links[face].orientation);
    }
  }
  return static_cast<int>(ways.size());
}

double volume(const Element& element) {
  const auto& [origin, x, y, z] = element.corners;
  return dot(cross(x - origin, y - origin), z - origin) / 6;
}

std::array<Vector, 3> gradients(const Element& element) {
  const auto& [origin, x, y, z] = element.corners;
  const double scale = 1 / (6 * volume(element));
  return {scale * cross(y - origin, z - origin), scale * cross(z - origin, x - origin),
          scale * cross(x - origin, y - origin)};
}

std::array<Vector, 4> scaled_normals(const Element& element) {
  const auto [x, y, z] = gradients(element);
  return {-1.0 * z, -1.0 * y, -1.0 * x, x + y + z};
}

}  // namespace waves
