#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace tensir::ir {

// Calls visit(position, offset) for every entry of a strided tensor, in column-major order.
template <class Visit>
void for_each_offset(const std::vector<std::int64_t>& extents, const std::vector<std::int64_t>& strides,
                     Visit visit) {
  std::vector<std::int64_t> index(extents.size());
  std::int64_t offset = 0;
  for (std::int64_t position = 0;; ++position) {
    visit(position, offset);
    std::size_t mode = 0;
    for (; mode < extents.size() && ++index[mode] == extents[mode]; ++mode) {
      offset -= (extents[mode] - 1) * strides[mode];
      index[mode] = 0;
    }
    if (mode == extents.size()) return;
    offset += strides[mode];
  }
}

}  // namespace tensir::ir
