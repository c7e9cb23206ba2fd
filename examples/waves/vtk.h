// Output for ParaView.
#pragma once

#include <vector>

#include "basis.h"
#include "mesh.h"
#include "vtk_file.h"

namespace waves {

// The ten nodes of VTK's quadratic tetrahedron.
std::vector<tensir::ader_dg::Node> vtk_nodes();

// From the quantities at those nodes, as Solver::sample gives them. Elements share no
// points, since the solution jumps between them.
common::Piece vtk_piece(const Mesh& mesh, const std::vector<double>& samples);

}  // namespace waves
