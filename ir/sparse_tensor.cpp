#include "ir/sparse_tensor.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tensir::ir {

SparseTensor::SparseTensor(const Tensor& dense) : extents_(dense.extents), values_{dense.scalar} {
  const std::int64_t count = entry_count(dense);
  std::int64_t entries = 0;
  for (std::int64_t n = 0; n < count; ++n) entries += is_positive_zero(entry(dense, n)) ? 0 : 1;
  reserve(entries);
  for (std::int64_t n = 0; n < count; ++n) append(n, entry(dense, n));
}

SparseTensor::SparseTensor(std::vector<std::int64_t> extents, const std::vector<std::int64_t>& positions,
                           const Tensor& values)
    : extents_(std::move(extents)), values_{values.scalar} {
  std::vector<std::int64_t> order(positions.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::int64_t n) { return is_positive_zero(entry(values, n)); });
  if (!std::ranges::is_sorted(positions))
    std::ranges::sort(order, {}, [&](std::int64_t n) { return positions[n]; });
  reserve(std::ssize(order));
  for (const std::int64_t n : order) append(positions[n], entry(values, n));
}

bool SparseTensor::is_positive_zero(Number value) {
  return std::visit([](auto number) { return number == 0 && !std::signbit(number); }, value);
}

void SparseTensor::reserve(std::int64_t entries) {
  const std::int64_t points =
      std::accumulate(extents_.begin(), extents_.end(), std::int64_t{1}, std::multiplies<>());
  const std::int64_t size = size_of(scalar());
  const bool lists_positions = entries * (size + std::int64_t{sizeof(std::int64_t)}) / size < points;
  if (lists_positions) positions_.reserve(entries);
  values_ = zero_tensor(scalar(), {lists_positions ? entries : points});
  is_dense_ = !lists_positions;
}

void SparseTensor::append(std::int64_t position, Number value) {
  if (is_positive_zero(value)) return;
  non_zeros_ += is_zero(value) ? 0 : 1;
  set_entry(values_, is_dense_ ? position : std::ssize(positions_), value);
  if (!is_dense_) positions_.push_back(position);
}

Number SparseTensor::at(std::int64_t position) const {
  if (is_dense_) return entry(values_, position);
  const auto found = std::ranges::lower_bound(positions_, position);
  if (found != positions_.end() && *found == position) return entry(values_, found - positions_.begin());
  return is_float(scalar()) ? Number(0.0) : Number(std::int64_t{0});
}

Tensor SparseTensor::dense() const {
  Tensor tensor = zero_tensor(scalar(), extents_);
  for_each_entry([&](std::int64_t position, Number value) { set_entry(tensor, position, value); });
  return tensor;
}

std::string SparseTensor::bytes() const {
  std::string bytes(reinterpret_cast<const char*>(positions_.data()),
                    positions_.size() * sizeof(std::int64_t));
  return bytes.append(reinterpret_cast<const char*>(values_.bytes.data()), values_.bytes.size());
}

bool SparseTensor::operator==(const SparseTensor& other) const {
  return scalar() == other.scalar() && extents_ == other.extents_ && positions_ == other.positions_ &&
         values_.bytes == other.values_.bytes;
}

std::optional<std::string> non_zero_outside(const SparseTensor& matrix, const Pattern& pattern) {
  const auto position_of = [&](const Pattern::Entry& at) { return at.row + at.column * pattern.rows; };
  std::optional<std::string> place;
  matrix.for_each_entry([&](std::int64_t position, Number value) {
    const std::int64_t within = position % (pattern.rows * pattern.columns);
    if (!place && !is_zero(value) && !std::ranges::binary_search(pattern.entries, within, {}, position_of))
      place = index_text(matrix.extents(), position);
  });
  return place;
}

}  // namespace tensir::ir
