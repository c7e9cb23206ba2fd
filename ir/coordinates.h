// A tensor as a sparse file lists it.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/tensor.h"

namespace tensir::ir {

struct Coordinates {
  std::vector<std::int64_t> extents;
  std::vector<std::int64_t> positions;  // in packed column-major order; rising, and each once
  Tensor values;                        // one for each position; some may be zero
};

}  // namespace tensir::ir
