// What makes a product cheaper than its extents say: zeros, entries that nothing reads, and operands that all
// items share. It only steers the choice of an order, so it takes each buffer's writes together.
#pragma once

#include "algebra/conjunction.h"
#include "algebra/operation.h"

namespace tensir::algebra {

class Sparsity {
 public:
  // The program must outlive it, and keep its buffers.
  explicit Sparsity(const Program& program);

  [[nodiscard]] Mask non_zeros(const Operation& operation, const Access& input) const;
  [[nodiscard]] Mask demand(const Operation& operation) const;
  // The share of non-zeros of an input that is too large for a mask; otherwise 1.
  [[nodiscard]] double density(const Access& input) const;
  [[nodiscard]] bool is_shared(const Access& input) const {
    return is_static(input) && shared_[input.buffer];
  }

 private:
  using Bits = std::vector<std::uint8_t>;  // one for each entry of a buffer, column-major; empty for all

  void carry_forward(const Operation& operation);
  void carry_backward(const Operation& operation);
  [[nodiscard]] Mask gather(const Operation& operation, const Access& access, const Bits& bits) const;
  void scatter(const Operation& operation, const Access& access, const Conjunction& masks, Bits& bits);

  const Program& program_;
  std::vector<Bits> non_zeros_;
  std::vector<Bits> demand_;
  std::vector<bool> shared_;
  Counter counter_{1 << 25};
};

}  // namespace tensir::algebra
