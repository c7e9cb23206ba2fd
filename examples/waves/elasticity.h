// The physics: each element's operators, and waves that solve the equations exactly.
#pragma once

#include <vector>

#include "mesh.h"
#include "shapes.h"

namespace waves {

struct Material {
  double density = 1.5;
  double lambda = 3;
  double mu = 1.5;
};

double p_speed(const Material& material);
double s_speed(const Material& material);

// The arguments of @advance with these names, for one element, in the order of their memory.
struct Operators {
  std::vector<double>
      divergence;               // from the stresses to the flux of velocity along each of the element's axes
  std::vector<double> hooke;    // from the velocity's slope along each axis to the rate of the stresses
  std::vector<double> normals;  // from the stresses to the traction on each face
  std::vector<double> impedances;  // inside and outside each face
  std::vector<double> response;    // from the jump at each face to the rate of all quantities
};

Operators operators_of(const Element& element, const std::array<Link, 4>& links, const Material& material);

// The quantities are amplitude * sin(wave_vector . x - frequency * t).
struct PlaneWave {
  double wave_vector[3];
  double frequency;
  double amplitude[quantities];
};

// Their sum is a solution in the unit cube.
std::vector<PlaneWave> known_solution(Boundary boundary, const Material& material);

}  // namespace waves
