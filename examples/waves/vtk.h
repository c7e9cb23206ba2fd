// Output for ParaView.
#pragma once

#include <string>
#include <vector>

#include "basis.h"
#include "mesh.h"

namespace waves {

// The ten nodes of VTK's quadratic tetrahedron.
std::vector<tensir::ader_dg::Node> vtk_nodes();

// Writes a .vtu file from the quantities at those nodes, as Solver::sample gives them. Elements share no
// points, since the solution jumps between them.
void write_vtk(const std::string& path, const Mesh& mesh, const std::vector<double>& samples, double time);

}  // namespace waves
