#include "plan/strides.h"

#include <bit>
#include <cmath>

#include "lower/loops/queries.h"
#include "lower/vector/lane_pieces.h"

namespace tensir::plan {
namespace {

// A temporary is laid out along the first vectors that go through it.
std::vector<std::int64_t> free_strides(const Program& program, BufferId id) {
  const std::vector<std::int64_t>& extents = program.buffers[id].extents;
  std::optional<std::size_t> fast;
  for_each_nest(program.body, [&](const Nest& nest) {
    for_each_access(nest, [&](const Access& access) {
      for (std::size_t mode = 0; access.buffer == id && !fast && mode < extents.size(); ++mode) {
        if (access.coordinates[mode].axes == along(nest.vector_axis).axes) fast = mode;
      }
    });
  });
  std::vector<std::int64_t> strides(extents.size(), 1);
  std::int64_t stride = fast ? extents[*fast] : 1;
  for (std::size_t mode = 0; mode < extents.size(); ++mode) {
    if (fast != mode) strides[mode] = std::exchange(stride, stride * extents[mode]);
  }
  return strides;
}

}  // namespace

std::int64_t size_along(const Sizes& sizes, AxisId axis) {
  const auto found = sizes.find(axis);
  return found == sizes.end() ? 1 : found->second;
}

Strides::Strides(const Program& program, const Access& access) {
  const Buffer& buffer = program.buffers[access.buffer];
  const std::vector<std::int64_t> modes =
      buffer.strides.empty() ? free_strides(program, access.buffer) : buffer.strides;
  const ir::GroupType* group = group_of(program, buffer);
  const std::int64_t spacing =
      group != nullptr && group->layout == ir::GroupLayout::interleaved ? group->parameter : 1;
  for (std::size_t mode = 0; mode < modes.size(); ++mode) {
    for (const auto& term : access.coordinates[mode].axes) {
      if (program.extents[term.first] > 1) scalars[term.first] += term.second * modes[mode] * spacing;
    }
  }
  scalar_bytes = ir::size_of(buffer.scalar);
  bytes = static_cast<double>(scalar_bytes);
  for (const auto& stride : scalars) {
    axes.push_back(stride.first);
    bytes *= static_cast<double>(program.extents[stride.first]);
    if (stride.second == 1) adjacent = stride.first;
  }
  std::ranges::stable_sort(axes, {}, [&](AxisId axis) { return scalars.at(axis); });
}

int mode_along(const Access& access, AxisId axis) {
  for (std::size_t mode = 0; mode < access.coordinates.size(); ++mode) {
    if (access.coordinates[mode].axes == along(axis).axes) return static_cast<int>(mode);
  }
  return none;
}

bool is_plain(const Program& program, const Nest& nest) {
  bool plain = program.item_axis == none && !nest.call;
  for_each_access(nest, [&](const Access& access) {
    const Buffer& buffer = program.buffers[access.buffer];
    plain = plain && !buffer.pattern && (!buffer.data || buffer.stored_dense);
  });
  return plain;
}

int lanes_along(const Program& program, const Nest& nest, AxisId axis, int vector_bytes) {
  return static_cast<int>(std::min<std::uint64_t>(vector_bytes / widest_scalar(program, nest),
                                                  std::bit_ceil<std::uint64_t>(program.extents[axis])));
}

double moves_per_vector(const Program& program, const Strides& operand, AxisId axis, int lanes) {
  if (!operand.has(axis)) return 1;
  if (operand.is_adjacent(axis)) return program.extents[axis] < lanes ? 2 : 1;
  const std::int64_t row = operand.adjacent == none ? 1 : program.extents[operand.adjacent];
  const std::int64_t narrow = std::min<std::int64_t>(lanes, piece_bytes / operand.scalar_bytes);
  const auto turned = static_cast<double>(std::bit_floor<std::uint64_t>(std::min(row, narrow)));
  const bool rows_touch = operand.scalars.at(axis) == static_cast<std::int64_t>(turned);
  return 1.5 * lanes / (rows_touch ? static_cast<double>(narrow) : turned) + std::log2(turned) / 2;
}

}  // namespace tensir::plan
