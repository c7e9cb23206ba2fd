// Calls a kernel from an OpenMP loop: each thread takes ranges of items, and all pass the same pointers.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <vector>

#include "kernels.h"

constexpr std::int64_t elements = 10003;
constexpr std::int64_t rows = 4;
constexpr std::int64_t width = 8;    // of interleaved<8>
constexpr std::int64_t chunk = 256;  // whole blocks are fastest, though any range is right

static std::int64_t place(std::int64_t element, std::int64_t row) {
  return (element / width * rows + row) * width + element % width;
}

int main() {
  const std::int64_t blocks = (elements + width - 1) / width;
  std::vector<double> x(blocks * width * rows);
  std::vector<double> y(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = static_cast<double>(i % 101);

  int failed = 0;
#pragma omp parallel for reduction(| : failed)
  for (std::int64_t first = 0; first < elements; first += chunk) {
    failed |= tensir_smooth(first, std::min(chunk, elements - first), x.data(), y.data());
  }

  int wrong = 0;
  for (std::int64_t element = 0; element < elements; ++element) {
    const auto at = [&](std::int64_t row) { return row < 0 || row >= rows ? 0 : x[place(element, row)]; };
    for (std::int64_t row = 0; row < rows; ++row)
      wrong += y[place(element, row)] != at(row - 1) + 2 * at(row) + at(row + 1);
  }
  std::printf("%d wrong entries\n", wrong);
  return failed != 0 || wrong != 0;
}
