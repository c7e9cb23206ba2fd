// Any text is refused, or gives sorted entries within the matrix.
#include "ir/matrix_market.h"

#include <utility>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tensir::ir;
  const Source source{"fuzz.mtx", std::string(data, data + size)};
  for (const ScalarType scalar : {ScalarType::f32, ScalarType::f64, ScalarType::i8, ScalarType::u64}) {
    MatrixMarket matrix;
    try {
      matrix = parse_matrix_market(source, scalar);
    } catch (const Error&) {
      continue;
    }
    std::pair<std::int64_t, std::int64_t> previous{0, -1};
    for (const auto& [row, column, value] : matrix.entries) {
      if (row < 0 || row >= matrix.rows || column >= matrix.columns || std::pair(column, row) <= previous) {
        throw std::logic_error("an entry is out of range or out of order");
      }
      previous = {column, row};
    }
    if (matrix.rows * matrix.columns < 10'000) to_tensor(matrix, scalar);
  }
  return 0;
}
