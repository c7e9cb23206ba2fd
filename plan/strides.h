// How the operands of a dense nest lie in memory.
#pragma once

#include <map>

#include "lower/loops/loops.h"
#include "plan/namespace.h"

namespace tensir::plan {

// A number for some axes of a nest.
using Sizes = std::map<AxisId, std::int64_t>;

// 1 for an axis that has none.
std::int64_t size_along(const Sizes& sizes, AxisId axis);

struct Strides {
  Strides() = default;
  Strides(const Program& program, const Access& access);

  [[nodiscard]] bool has(AxisId axis) const { return scalars.contains(axis); }
  [[nodiscard]] bool is_adjacent(AxisId axis) const { return axis != none && axis == adjacent; }

  Sizes scalars;             // for each axis with more than one index
  std::vector<AxisId> axes;  // by rising stride
  AxisId adjacent = none;    // the one with a stride of 1
  std::int64_t scalar_bytes = 0;
  double bytes = 0;  // of all entries
};

// The mode whose index follows the axis alone; `none` if there is none.
int mode_along(const Access& access, AxisId axis);

// Whether each operand has strides, and is read from memory.
bool is_plain(const Program& program, const Nest& nest);

// The lanes with which the nest would run along the axis.
int lanes_along(const Program& program, const Nest& nest, AxisId axis, int vector_bytes);

// The operations that it takes to move one vector along the axis between a register and the operand, if the
// tile is wide enough to be transposed.
double moves_per_vector(const Program& program, const Strides& operand, AxisId axis, int lanes);

}  // namespace tensir::plan
