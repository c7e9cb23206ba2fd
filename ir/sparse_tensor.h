// Values that are mostly zero, or may be: those of a constant.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/tensor.h"

namespace tensir::ir {

// Takes memory in proportion to its entries, which are all values but the positive zeros. A position counts
// in packed column-major order.
class SparseTensor {
 public:
  SparseTensor() = default;
  explicit SparseTensor(const Tensor& dense);
  // One of `values` for each position, in any order. No position is given twice.
  SparseTensor(std::vector<std::int64_t> extents, const std::vector<std::int64_t>& positions,
               const Tensor& values);

  [[nodiscard]] ScalarType scalar() const { return values_.scalar; }
  [[nodiscard]] const std::vector<std::int64_t>& extents() const { return extents_; }
  [[nodiscard]] Number at(std::int64_t position) const;
  // Without the negative zeros.
  [[nodiscard]] std::int64_t non_zero_count() const { return non_zeros_; }

  // Calls visit(position, value), positions rising.
  template <class Visit>
  void for_each_entry(Visit&& visit) const {
    const std::int64_t count = entry_count(values_);
    for (std::int64_t n = 0; n < count; ++n) {
      const Number value = entry(values_, n);
      if (!is_positive_zero(value)) visit(is_dense_ ? n : positions_[n], value);
    }
  }

  // Throws an Error past limits::allocation_bytes.
  [[nodiscard]] Tensor dense() const;
  // Equal for two tensors of one type exactly when their values have the same bits.
  [[nodiscard]] std::string bytes() const;
  bool operator==(const SparseTensor& other) const;

 private:
  static bool is_positive_zero(Number value);
  void reserve(std::int64_t entries);
  void append(std::int64_t position, Number value);

  std::vector<std::int64_t> extents_;
  bool is_dense_ = false;                // where it takes less memory to hold the zeros than the positions
  std::vector<std::int64_t> positions_;  // rising
  Tensor values_;
  std::int64_t non_zeros_ = 0;
};

// "(row, column)" of the first non-zero that the pattern lacks. Modes after the second count matrices.
std::optional<std::string> non_zero_outside(const SparseTensor& matrix, const Pattern& pattern);

}  // namespace tensir::ir
