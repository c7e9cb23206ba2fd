// The Matrix Market exchange format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "ir/diagnostic.h"
#include "ir/tensor.h"

namespace tensir::ir {

struct MatrixMarket {
  struct Entry {
    std::int64_t row = 0;  // from 0
    std::int64_t column = 0;
    Number value;  // 1 in a `pattern` file
  };
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  bool lists_every_entry = false;  // an `array` file
  std::vector<Entry> entries;      // both halves of a symmetric matrix; column by column, rows rising
};

// Values are rounded once, to `scalar`; one that it cannot hold is an Error.
MatrixMarket parse_matrix_market(const Source& source, ScalarType scalar = ScalarType::f64);
Tensor to_tensor(const MatrixMarket& matrix, ScalarType scalar);
Tensor read_matrix_market(const std::filesystem::path& path, ScalarType scalar = ScalarType::f64);

}  // namespace tensir::ir
