// The solutions, for ParaView.
#pragma once

#include "discretization.h"
#include "vtk_file.h"

namespace poisson {

// Each element's nodes, with a plain hexahedron between every eight.
common::Piece vtk_piece(const Part& part, int degree);
common::PointField vtk_field(const Discretization& space, const Values& solution);

}  // namespace poisson
