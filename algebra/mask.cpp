#include "algebra/mask.h"

#include <numeric>

namespace tensir::algebra {
namespace {

std::size_t product(const std::vector<std::int64_t>& extents) {
  return std::accumulate(extents.begin(), extents.end(), std::size_t{1}, std::multiplies<>());
}

}  // namespace

Mask::Mask(std::vector<AxisId> axes, std::vector<std::int64_t> extents, std::vector<std::uint8_t> bits)
    : axes_(std::move(axes)), extents_(std::move(extents)), bits_(std::move(bits)) {
  for (auto i = std::ssize(axes_); i-- > 0;) {
    if (!changes(axes_[i]).empty()) continue;
    std::vector<std::int64_t> strides = strides_over(axes_);
    strides.erase(strides.begin() + i);
    axes_.erase(axes_.begin() + i);
    extents_.erase(extents_.begin() + i);
    for_each_point(extents_, strides, 0, [&](std::size_t n, std::int64_t from) { bits_[n] = bits_[from]; });
    bits_.resize(product(extents_));
  }
}

std::vector<std::int64_t> Mask::strides_over(const std::vector<AxisId>& axes) const {
  std::vector<std::int64_t> strides(axes.size());
  std::int64_t stride = 1;
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const auto found = std::ranges::find(axes, axes_[i]);
    if (found != axes.end()) strides[found - axes.begin()] = stride;
    stride *= extents_[i];
  }
  return strides;
}

bool Mask::at(const std::vector<std::int64_t>& point) const {
  std::int64_t position = 0;
  for (std::size_t i = axes_.size(); i-- > 0;) position = position * extents_[i] + point[axes_[i]];
  return bits_[position] != 0;
}

double Mask::share() const {
  return static_cast<double>(std::ranges::count(bits_, 1)) / static_cast<double>(bits_.size());
}

std::vector<std::uint8_t> Mask::spread(const std::vector<AxisId>& axes,
                                       const std::vector<std::int64_t>& extents) const {
  std::vector<std::uint8_t> bits(product(extents));
  for_each_point(extents, strides_over(axes), 0,
                 [&](std::size_t n, std::int64_t from) { bits[n] = bits_[from]; });
  return bits;
}

Mask Mask::combine(const Mask& other, bool both) const {
  if (other.axes_.empty()) return (other.bits_[0] != 0) == both ? *this : other;
  std::vector<AxisId> axes = axes_;
  std::vector<std::int64_t> extents = extents_;
  for (std::size_t i = 0; i < other.axes_.size(); ++i) {
    if (contains(axes, other.axes_[i])) continue;
    axes.push_back(other.axes_[i]);
    extents.push_back(other.extents_[i]);
  }
  std::vector<std::uint8_t> bits = spread(axes, extents);
  for_each_point(extents, other.strides_over(axes), 0, [&](std::size_t n, std::int64_t from) {
    bits[n] = both ? bits[n] & other.bits_[from] : bits[n] | other.bits_[from];
  });
  return {std::move(axes), std::move(extents), std::move(bits)};
}

Mask Mask::onto(const std::vector<AxisId>& kept) const {
  Mask result;
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    if (!contains(kept, axes_[i])) continue;
    result.axes_.push_back(axes_[i]);
    result.extents_.push_back(extents_[i]);
  }
  std::vector<std::uint8_t> bits(product(result.extents_));
  for_each_point(extents_, result.strides_over(axes_), 0,
                 [&](std::size_t n, std::int64_t to) { bits[to] |= bits_[n]; });
  return {std::move(result.axes_), std::move(result.extents_), std::move(bits)};
}

Mask Mask::widened(AxisId axis, int lanes) const {
  const auto found = std::ranges::find(axes_, axis);
  if (found == axes_.end()) return *this;
  const std::int64_t stride = strides_over({axis})[0];
  const std::int64_t extent = extents_[found - axes_.begin()];
  const auto first_lane = [&](std::int64_t n) { return n - n / stride % extent % lanes * stride; };
  std::vector<std::uint8_t> bits = bits_;
  for (std::int64_t n = 0; n < std::ssize(bits); ++n) bits[first_lane(n)] |= bits[n];
  for (std::int64_t n = 0; n < std::ssize(bits); ++n) bits[n] = bits[first_lane(n)];
  return {axes_, extents_, std::move(bits)};
}

std::vector<std::int64_t> Mask::changes(AxisId axis) const {
  std::vector<std::int64_t> indices;
  const auto found = std::ranges::find(axes_, axis);
  if (found == axes_.end()) return indices;
  const std::int64_t stride = strides_over({axis})[0];
  const std::int64_t extent = extents_[found - axes_.begin()];
  for (std::int64_t index = 1; index < extent; ++index) {
    for (std::int64_t start = index * stride; start < std::ssize(bits_); start += extent * stride) {
      const auto slice = bits_.begin() + start;
      if (std::equal(slice, slice + stride, slice - stride)) continue;
      indices.push_back(index);
      break;
    }
  }
  return indices;
}

}  // namespace tensir::algebra
