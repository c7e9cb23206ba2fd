// The state of a rank's elements, and the time step.
#pragma once

#include <cstdint>
#include <vector>

#include "basis.h"
#include "elasticity.h"
#include "halo.h"
#include "kernels.h"
#include "part.h"

namespace waves {

using Node = tensir::ader_dg::Node;  // a point of the unit tetrahedron, with a weight

// All ranks call each function together.
class Solver {
 public:
  Solver(const Kernels& kernels, const Part& part, const Material& material);

  // Roughly what it allocates.
  static double bytes_per_element(int order);
  // What an element sends to a neighbour in each step.
  static int scalars_per_face(int order);

  double longest_stable_step() const { return longest_stable_step_; }

  // Adds these waves, as they are at time 0, to the state, which starts at rest.
  void add(const std::vector<PlaneWave>& waves);
  void step(double dt);

  // The L2 norm of the state's difference from these waves, relative to theirs.
  double error(const std::vector<PlaneWave>& waves, double time);
  // The quantities at each of up to points_per_call nodes of each element; the quantity runs fastest.
  std::vector<double> sample(const std::vector<Node>& nodes);

 private:
  Group make_group(const char* label, int span) const;
  Group evaluate(const std::vector<Node>& nodes);
  void end_step();

  Kernels kernels_;
  int elements_;
  double longest_stable_step_;
  common::Halo halo_;
  bool is_within_step_ = false;
  Kokkos::View<double* [4][3]> corners_;
  Kokkos::View<double*> volumes_;
  Group values_;

  // The arguments of @advance.
  Group state_, kept_;
  Table sent_, received_;  // with the ghosts
  GroupOf<std::int32_t> links_;
  Group divergence_, hooke_, normals_, impedances_, response_;
};

}  // namespace waves
