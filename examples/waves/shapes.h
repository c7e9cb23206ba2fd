// What elastic.tir, the generator of its patterns, and the solver must agree on.
#pragma once

namespace waves {

// The stresses xx, yy, zz, xy, yz and xz, then the velocities x, y and z.
inline constexpr int stresses = 6;
inline constexpr int quantities = 9;

// @evaluate and @project take this many points of each element at a time.
inline constexpr int points_per_call = 24;

// The number of the stress in row i and column j of the tensor.
constexpr int stress_at(int i, int j) { return i == j ? i : i + j == 1 ? 3 : i + j == 3 ? 4 : 5; }

// Is this stress a part of component i of a traction?
constexpr bool is_in_traction(int stress, int i) {
  return stress == stress_at(i, 0) || stress == stress_at(i, 1) || stress == stress_at(i, 2);
}

// The patterns of the sparse operators. Each has blocks of three: one for each axis, or each face.
constexpr bool is_in_tractions(int row, int column) { return is_in_traction(row, column % 3); }
constexpr bool is_in_hooke(int row, int column) { return column < 3 || is_in_traction(column, row % 3); }

}  // namespace waves
