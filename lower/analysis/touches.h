// The boxes of entries that nests read and write, with their zeros skipped.
#pragma once

#include <map>

#include "lower/analysis/zeros.h"

namespace tensir::lower {

// The first index of the axis at which the mask holds anywhere, and one past the last.
std::pair<std::int64_t, std::int64_t> hull_along(const Program& program, const Mask& mask, AxisId axis);

struct Touch {
  BufferId buffer = none;
  bool writes = false;
  std::vector<std::pair<std::int64_t, std::int64_t>> box;  // half-open, for each mode
};

class TouchFinder {
 public:
  explicit TouchFinder(const Program& program) : program_(program) {}

  void read_scalar(BufferId id) { add({id, {}}, Mask(true), false); }
  void add(const Nest& nest, const NestZeros& zeros);
  // One for the reads of each buffer, and one for its writes.
  [[nodiscard]] std::vector<Touch> touches() const;

 private:
  void add(const Access& access, const Mask& live, bool writes);

  const Program& program_;
  std::map<std::pair<BufferId, bool>, Touch> touches_;
};

using TouchedExtents = std::map<BufferId, std::vector<std::int64_t>>;

// Grows a temporary's extents up to the last entry that is touched.
void cover(const Program& program, const Touch& touch, TouchedExtents& extents);
// Those that the host's vectors need, for the temporaries that only generated nests use.
TouchedExtents touched_extents(const Program& program, const Zeros& zeros);

}  // namespace tensir::lower
