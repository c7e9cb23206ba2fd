// A function as the chain of batched BLAS calls that one would write by hand: one call for each instruction,
// on dense matrices that lie one item after the other.
#pragma once

#include <optional>
#include <vector>

#include "interp/trials.h"

namespace tensir::bench {

// As in device_bench.inc. C = alpha op(A) op(B) + beta C for each item, or alpha A + beta C where k is 0.
struct BatchedCall {
  struct Matrix {
    std::int64_t argument = 0;
    std::int64_t transposed = 0;
    std::int64_t rows = 0;      // as stored
    std::int64_t distance = 0;  // 0 if all items share it
  };
  Matrix a, b, c;
  std::int64_t m = 0, n = 0, k = 0;
  double alpha = 0, beta = 0;
};

struct GemmChain {
  ir::Function function;  // only its arguments: the original tensors, then constants and temporaries
  interp::Trial trial;
  std::vector<BatchedCall> calls;
};

// Nothing unless the function holds only products and sums of whole matrices, in one precision.
std::optional<GemmChain> gemm_chain(const ir::Module& module, const ir::Function& function,
                                    std::int64_t items);

}  // namespace tensir::bench
