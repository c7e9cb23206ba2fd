// Constants and patterns from the bytes of a Matrix Market or .npy file.
#pragma once

#include <vector>

#include "ir/diagnostic.h"
#include "ir/sparse_tensor.h"

namespace tensir::ir {

SparseTensor constant_from_file(const Source& file, const MemrefType& type);

// What a coordinate file lists, or the non-zeros of a dense one.
std::vector<Pattern::Entry> pattern_from_file(const Source& file, std::int64_t rows, std::int64_t columns);

// Thrown by both where the file is sound but has other extents.
class ShapeMismatch : public Error {
 public:
  using Error::Error;
};

}  // namespace tensir::ir
