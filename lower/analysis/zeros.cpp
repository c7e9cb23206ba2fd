#include "lower/analysis/zeros.h"

#include <algorithm>
#include <numeric>

namespace tensir::lower {

Mask live_products(const NestZeros& zeros, std::size_t term) {
  Mask live = zeros.demand;
  for (const Mask& input : zeros.inputs[term]) live = live & input;
  return live;
}

NestZeros widened(NestZeros zeros, const Nest& nest) {
  const auto widen = [&](Mask& mask) { mask = mask.widened(nest.vector_axis, nest.lanes); };
  widen(zeros.demand);
  widen(zeros.old);
  widen(zeros.result);
  for (std::vector<Mask>& inputs : zeros.inputs) std::ranges::for_each(inputs, widen);
  return zeros;
}

std::vector<std::int64_t> all_offsets(const ir::MemrefType& type) {
  std::vector<std::int64_t> offsets;
  if (type.pattern) {
    offsets.resize(type.pattern->entries.size());
    std::iota(offsets.begin(), offsets.end(), 0);
    return offsets;
  }
  algebra::for_each_point(type.extents, type.strides, 0,
                          [&](std::size_t, std::int64_t offset) { offsets.push_back(offset); });
  std::ranges::sort(offsets);
  return offsets;
}

std::int64_t pattern_offset(const ir::Pattern& pattern, std::int64_t row, std::int64_t column) {
  const auto key = [](const ir::Pattern::Entry& entry) { return std::pair(entry.column, entry.row); };
  const auto found = std::ranges::lower_bound(pattern.entries, std::pair(column, row), {}, key);
  return found != pattern.entries.end() && key(*found) == std::pair(column, row)
             ? found - pattern.entries.begin()
             : none;
}

}  // namespace tensir::lower
