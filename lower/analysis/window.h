// The entries of a buffer that an access goes through, at every value that its run-time indices can have.
#pragma once

#include "algebra/mask.h"
#include "lower/loops/loops.h"

namespace tensir::lower {

using algebra::for_each_point;
using algebra::Mask;

using Bits = std::vector<std::uint8_t>;  // one for each entry of a buffer, column-major; empty for all

// A value for each run-time index of an access.
using Pick = std::vector<std::pair<BufferId, std::int64_t>>;

// The access with the picked values in the place of those indices.
Access picked(Access access, const Pick& pick);
// Whether the access stays within its buffer when its run-time indices are 0.
bool is_within(const Program& program, const Access& access);
// All that keep the access within its buffer, or nothing if there may be more than `most`.
std::optional<std::vector<Pick>> picks_of(const Program& program, const Access& access, std::int64_t most);

class Window {
 public:
  Window(const Program& program, const Access& access);

  // True where any pick finds a true entry.
  [[nodiscard]] Mask gather(const Bits& entries) const;
  // For every pick, so with run-time indices it must keep the old bits.
  void scatter(const Mask& mask, Bits& entries, bool keeps_old) const;

 private:
  std::vector<AxisId> axes_;
  std::vector<std::int64_t> extents_;
  std::vector<std::int64_t> strides_;
  std::vector<std::int64_t> origins_;  // for each pick; empty if there are too many to tell apart
};

}  // namespace tensir::lower
