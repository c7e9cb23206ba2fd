// An unstructured mesh of tetrahedra, and how their faces meet.
#pragma once

#include <array>
#include <vector>

#include "geometry.h"

namespace waves {

struct Element {
  // Across a periodic boundary, one vertex has several positions.
  std::array<int, 4> vertices{};
  std::array<Vector, 4> corners{};  // in an order that makes the volume positive
};

// What lies beyond a face.
struct Link {
  int neighbor = -1;    // or none: a free surface
  int side = 0;         // the neighbour's number for this face
  int orientation = 0;  // which of the face's corners, as the neighbour counts them, is our first
};

struct Mesh {
  std::vector<Element> elements;
  std::vector<std::array<Link, 4>> links;
};

// Of the top and the bottom. The other four sides are always periodic.
enum class Boundary { periodic, free_surface };

// With fewer, different faces of a periodic mesh would have the same vertices.
inline constexpr int fewest_cells = 3;
inline constexpr int elements_per_cell = 6;

// The unit cube, with `cells` along each edge. The vertices are displaced at random. Their numbers, their
// order in each element and the order of the elements are random too.
std::vector<Element> random_cube(int cells, Boundary boundary);

// Puts elements of the unit cube that are close in space close in memory.
void sort_by_location(std::vector<Element>& elements);

// Finds the neighbours, by the vertices' numbers alone.
Mesh connect(std::vector<Element> elements);

// Two faces can meet in 4 * 4 * 3 ways.
inline constexpr int ways_to_meet = 48;
int count_ways_to_meet(const Mesh& mesh);

double volume(const Element& element);
// The gradients of the coordinates of the unit tetrahedron.
std::array<Vector, 3> gradients(const Element& element);
// They point outwards, and each is as long as 1 / the element's height above that face.
std::array<Vector, 4> scaled_normals(const Element& element);

}  // namespace waves
