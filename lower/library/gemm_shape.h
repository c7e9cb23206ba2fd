// What is known of a library's matrix product when the code is generated.
#pragma once

#include <cstdint>

#include "lower/loops/loops.h"

namespace tensir::lower {

// C = alpha * A * B + beta * C, where C has `rows` and `columns`, and the sum `depth` terms.
struct GemmShape {
  // In scalars, from one row or column to the next.
  struct Strides {
    std::int64_t row = 1;
    std::int64_t column = 1;
  };

  Library library = Library::blis;
  ir::ScalarType scalar = ir::ScalarType::f64;
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::int64_t depth = 1;
  Strides a;
  Strides b;
  Strides c;
  double alpha = 1;  // each counts only where the Gemm has no variable for it
  double beta = 0;
  // For Eigen.
  bool fixed_sizes = false;  // the sizes are in its types
  bool unpacked = false;     // it sums each entry on its own, and packs nothing
};

inline double flops_of(const GemmShape& shape) {
  return 2 * static_cast<double>(shape.rows) * static_cast<double>(shape.columns) *
         static_cast<double>(shape.depth);
}

}  // namespace tensir::lower
