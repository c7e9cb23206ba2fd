// A library knows no zeros, so its call covers the bounding box of the products that count.
#pragma once

#include "lower/analysis/zeros.h"

namespace tensir::lower {

struct Interval {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  [[nodiscard]] std::int64_t size() const { return end - begin; }
};
using IndexBox = std::map<AxisId, Interval>;

// Nothing if the mask is empty.
std::optional<IndexBox> bounding_box(const Program& program, const Mask& mask,
                                     const std::vector<AxisId>& axes);
// Over these of the box's axes.
Mask mask_of(const Program& program, const IndexBox& box, const std::vector<AxisId>& axes);

// Over the axes of all operands. Nothing if no call is needed. Entries of the result outside it keep their
// values, or become zero where the nest has no old value to keep.
std::optional<IndexBox> called_box(const Program& program, const Nest& nest, const NestZeros& zeros);

// What must be in memory for the call, zeros included.
std::vector<std::pair<const Access*, Mask>> library_reads(const Program& program, const Nest& nest,
                                                          const NestZeros& zeros);

}  // namespace tensir::lower
