// The entries of a buffer that an access goes through, at every value that its run-time indices can have.
#pragma once

#include "algebra/mask.h"
#include "lower/loops/loops.h"

namespace tensir::lower {

using algebra::for_each_point;
using algebra::Mask;

using Bits = std::vector<std::uint8_t>;  // one for each entry of a buffer, column-major; empty for all

// A value for each run-time index of an access.
using IndexValues = std::vector<std::pair<BufferId, std::int64_t>>;

// The access with these values in the place of those indices.
Access with_index_values(Access access, const IndexValues& values);
// Whether the access stays within its buffer when its run-time indices are 0.
bool is_within(const Program& program, const Access& access);
// All that keep the access within its buffer, or nothing if there may be more than `most`.
std::optional<std::vector<IndexValues>> index_values_of(const Program& program, const Access& access,
                                                        std::int64_t most);

class Window {
 public:
  Window(const Program& program, const Access& access);

  // True where any of the index values find a true entry.
  [[nodiscard]] Mask gather(const Bits& entries) const;
  // For all index values, so with run-time indices it must keep the old bits.
  void scatter(const Mask& mask, Bits& entries, bool keeps_old) const;

 private:
  std::vector<AxisId> axes_;
  std::vector<std::int64_t> extents_;
  std::vector<std::int64_t> strides_;
  // For each set of index values; empty if there are too many to tell apart.
  std::vector<std::int64_t> origins_;
};

}  // namespace tensir::lower
