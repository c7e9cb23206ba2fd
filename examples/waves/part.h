// The elements of one rank.
#pragma once

#include "mesh.h"
#include "parts.h"

namespace waves {

struct Part {
  // A link to another rank's element leads to a ghost. Ghosts are numbered after the elements, and each holds
  // four of the shared faces, in the order in which they arrive.
  Mesh mesh;
  common::Border border;  // an entry is 4 * element + face
  int elements_of_all = 0;
};

// All ranks call it, and only rank 0's mesh counts.
Part own_part(const Mesh& whole);

inline int ghosts_of(const Part& part) { return static_cast<int>((part.border.shared.size() + 3) / 4); }

}  // namespace waves
