#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ir/type.h"

namespace tensir::ir {

// Dense data in packed column-major order, in the machine's own representation of `scalar`.
struct Tensor {
  ScalarType scalar = ScalarType::f64;
  std::vector<std::int64_t> extents;
  std::vector<std::byte> bytes;
};

// A scalar of some type: a double for floats, else the integer, sign-extended if signed. A u64 keeps its
// bits.
using Number = std::variant<std::int64_t, double>;

Number read_scalar(ScalarType type, const std::byte* address);
// Rounds a float and wraps an integer to the type.
void write_scalar(ScalarType type, std::byte* address, Number value);

Tensor zero_tensor(ScalarType scalar, std::vector<std::int64_t> extents);
std::int64_t entry_count(const Tensor& tensor);
Number entry(const Tensor& tensor, std::int64_t position);
void set_entry(Tensor& tensor, std::int64_t position, Number value);

}  // namespace tensir::ir
