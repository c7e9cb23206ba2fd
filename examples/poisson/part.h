// The elements of one rank, and its numbers for their nodes.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "parts.h"

namespace poisson {

struct Element {
  int number;                  // in the whole cube
  std::array<int, 27> owners;  // of the 3 x 3 x 3 elements around it; -1 outside the cube
};

struct Part {
  int cells = 0;  // along an edge of the cube
  std::vector<Element> elements;
  int border_elements = 0;  // they come first
};

// All ranks call it.
Part own_part(int cells);

// Every rank that touches a node keeps a copy of its unknown. The lowest owns it, and counts it in sums.
struct Numbering {
  int unknowns = 0;
  int owned = 0;                    // they come first
  std::vector<std::int32_t> nodes;  // element by element; -1 for a Dirichlet node
  common::Border border;
};

// Nodes get their numbers as the elements come to them, as in a mesh without structure.
Numbering number_nodes(const Part& part, int degree, bool has_dirichlet_boundary);

}  // namespace poisson
