#include "plan/sparse_factors.h"

#include "lower/loops/queries.h"

namespace tensir::plan {
namespace {

template <class Test>
bool any_sparse_factor(const Program& program, const Nest& nest, Test test) {
  bool found = false;
  for_each_input(nest, [&](const Access& input) {
    found = found || (skips_zeros(program.buffers[input.buffer]) && test(input));
  });
  return found;
}

}  // namespace

bool skips_zeros(const Buffer& buffer) { return buffer.pattern || (buffer.data && !buffer.stored_dense); }

bool has_zeros_along(const Program& program, const Nest& nest, AxisId axis) {
  return axis != program.item_axis &&
         any_sparse_factor(program, nest, [&](const Access& factor) { return uses(program, factor, axis); });
}

bool has_large_sparse_factor(const Program& program, const Nest& nest) {
  return any_sparse_factor(program, nest, [&](const Access& factor) {
    double points = 1;
    for (const AxisId axis : axes_of(factor)) points *= static_cast<double>(program.extents[axis]);
    return points > points_of_small_matrix;
  });
}

bool has_thin_factor(const Program& program, const Nest& nest) {
  constexpr std::int64_t least_points_for_each = 6;
  return any_sparse_factor(program, nest, [&](const Access& factor) {
    const Buffer& buffer = program.buffers[factor.buffer];
    const std::int64_t entries =
        buffer.pattern ? std::ssize(buffer.pattern->entries) : buffer.data->non_zero_count();
    return entries * least_points_for_each <= entry_count(buffer);
  });
}

}  // namespace tensir::plan
