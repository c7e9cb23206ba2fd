// The memory of one call, laid out exactly as the C interface has it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ir/module.h"

namespace tensir::ir {

struct ArgumentMemory {
  // A scalar's own bytes, or the whole buffer: padding, gaps and items outside the range too.
  std::vector<std::byte> bytes;
  std::int64_t items = 0;                 // for a group, how many the buffer holds
  std::vector<std::int64_t> item_starts;  // for `pointers`, each item's place in `bytes`, in scalars
};

struct Call {
  std::int64_t first = 0;
  std::int64_t count = 1;  // 1 for a function without a group
  std::vector<ArgumentMemory> arguments;
};

// Lays out a tensor of the argument's logical shape, with a last axis of items for a group, converting its
// scalars. Throws an Error that names the argument for a wrong shape or a value that it cannot hold.
ArgumentMemory to_memory(const Value& argument, const Tensor& tensor);
// The values of a sparse memref in the order of its pattern, which to_memory() takes in place of the matrix.
Tensor stored_values(const Value& argument, const SparseTensor& matrix);
// For an open memref, `items` is its last extent.
ArgumentMemory zero_memory(const Value& argument, std::int64_t items);
// With the last extent that the memory gives an open memref.
MemrefType type_in_memory(const MemrefType& type, const ArgumentMemory& memory);
Tensor from_memory(const Value& argument, const ArgumentMemory& memory);
SparseTensor sparse_from_memory(const Value& argument, const ArgumentMemory& memory);

}  // namespace tensir::ir
