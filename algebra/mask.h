// A truth value for each point of an index space.
#pragma once

#include "algebra/storage.h"

namespace tensir::algebra {

// Holds only the axes along which it varies, so a dense operand of any size costs nothing.
class Mask {
 public:
  explicit Mask(bool everywhere = true) : bits_{static_cast<std::uint8_t>(everywhere)} {}
  // The first axis is the fastest in `bits`.
  Mask(std::vector<AxisId> axes, std::vector<std::int64_t> extents, std::vector<std::uint8_t> bits);

  [[nodiscard]] const std::vector<AxisId>& axes() const { return axes_; }
  [[nodiscard]] const std::vector<std::int64_t>& extents() const { return extents_; }
  [[nodiscard]] bool is_empty() const { return axes_.empty() && bits_[0] == 0; }
  [[nodiscard]] std::size_t size() const { return bits_.size(); }
  // `point` has an index for every AxisId.
  [[nodiscard]] bool at(const std::vector<std::int64_t>& point) const;
  [[nodiscard]] double share() const;
  // Its bits over these axes, which include its own.
  [[nodiscard]] std::vector<std::uint8_t> spread(const std::vector<AxisId>& axes,
                                                 const std::vector<std::int64_t>& extents) const;

  [[nodiscard]] Mask operator&(const Mask& other) const { return combine(other, true); }
  [[nodiscard]] Mask operator|(const Mask& other) const { return combine(other, false); }
  // True where it is true for any index of the other axes.
  [[nodiscard]] Mask onto(const std::vector<AxisId>& kept) const;
  // True for a whole vector where it is true for any lane.
  [[nodiscard]] Mask widened(AxisId axis, int lanes) const;
  // The indices whose slice differs from the one before, rising.
  [[nodiscard]] std::vector<std::int64_t> changes(AxisId axis) const;

 private:
  [[nodiscard]] Mask combine(const Mask& other, bool both) const;
  [[nodiscard]] std::vector<std::int64_t> strides_over(const std::vector<AxisId>& axes) const;

  std::vector<AxisId> axes_;
  std::vector<std::int64_t> extents_;
  std::vector<std::uint8_t> bits_;
};

// Calls visit(n, offset) for the n-th point of a box, first axis fastest, where offset follows `strides`.
template <class Visit>
void for_each_point(const std::vector<std::int64_t>& extents, const std::vector<std::int64_t>& strides,
                    std::int64_t offset, Visit&& visit) {
  std::vector<std::int64_t> point(extents.size());
  for (std::size_t n = 0;; ++n) {
    visit(n, offset);
    std::size_t axis = 0;
    for (; axis < extents.size() && ++point[axis] == extents[axis]; ++axis) {
      offset -= (extents[axis] - 1) * strides[axis];
      point[axis] = 0;
    }
    if (axis == extents.size()) return;
    offset += strides[axis];
  }
}

}  // namespace tensir::algebra
