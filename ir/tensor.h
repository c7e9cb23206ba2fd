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

// The value in another type: rounded for a float, exact for an integer. Empty where it does not fit.
std::optional<Number> convert(Number value, ScalarType from, ScalarType to);
bool is_zero(Number value);
// The shortest text that reads back to the same value of the type.
std::string to_string(Number value, ScalarType type);
// "5x6", or "a scalar" for order 0.
std::string shape_text(const std::vector<std::int64_t>& extents);
// Whether data of one shape can stand for the other. Many tools have only matrices, so a row or a column does
// for a vector, and one entry for a scalar.
bool serves_as(const std::vector<std::int64_t>& found, const std::vector<std::int64_t>& wanted);
// "(2, 0)", for a position in packed column-major order.
std::string index_text(const std::vector<std::int64_t>& extents, std::int64_t position);

// Throws an Error past limits::allocation_bytes.
Tensor zero_tensor(ScalarType scalar, std::vector<std::int64_t> extents);
std::int64_t entry_count(const Tensor& tensor);
Number entry(const Tensor& tensor, std::int64_t position);
void set_entry(Tensor& tensor, std::int64_t position, Number value);
// Throws an Error that starts with `what` and names the first entry that does not fit.
Tensor convert(const Tensor& tensor, ScalarType to, const std::string& what);

}  // namespace tensir::ir
