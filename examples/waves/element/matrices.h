// The operators of the discontinuous Galerkin method on the unit tetrahedron. Each maps coefficients to
// coefficients, so it includes the inverse mass matrix. An entry that is zero in exact arithmetic is 0.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "basis.h"

namespace tensir::ader_dg {

// Up to here, the tests show a wide gap between rounding noise and the smallest true entry.
inline constexpr int highest_order = 10;

using Matrix = std::vector<std::vector<Real>>;  // a list of rows

inline int element_modes(int order) { return order * (order + 1) * (order + 2) / 6; }
inline int face_modes(int order) { return order * (order + 1) / 2; }

// The diagonal of the mass matrix, which has no other entries.
std::vector<Real> element_masses(int order);

// The point (s, t) of one of the four faces. Seen from outside, s and t turn anticlockwise.
Point on_face(int face, Real s, Real t);
// The same point of a shared face, as the neighbour numbers it in one of three orientations.
Point seen_by_neighbor(int orientation, Real s, Real t);

Matrix derivative(int order, int axis);
// The adjoint of the derivative: what integration by parts leaves in the volume.
Matrix stiffness(int order, int axis);
// From an element's modes to those of its values on a face.
Matrix trace(int order, int face);
// The adjoint of the trace: the surface integral against each of the element's modes.
Matrix lift(int order, int face);
// From a neighbour's modes on the shared face to ours.
Matrix flip(int order, int orientation);

// The text of a Matrix Market file, rounded to double.
std::string matrix_market(const Matrix& matrix);

}  // namespace tensir::ader_dg
