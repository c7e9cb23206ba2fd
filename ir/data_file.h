// Constants, patterns and arguments from the bytes of a Matrix Market, .npy or .npz file, or of one in gzip.
#pragma once

#include <filesystem>
#include <vector>

#include "ir/diagnostic.h"
#include "ir/sparse_tensor.h"

namespace tensir::ir {

// Refuses a file past the limit of its format before it reads it.
std::string read_data_file(const std::filesystem::path& path);

// In the file's own type and shape.
Tensor tensor_from_file(const Source& file);

SparseTensor constant_from_file(const Source& file, const MemrefType& type);

// What a sparse file lists, or the non-zeros of a dense one.
std::vector<Pattern::Entry> pattern_from_file(const Source& file, std::int64_t rows, std::int64_t columns);

// Thrown by the last two where the file is sound but has other extents.
class ShapeMismatch : public Error {
 public:
  using Error::Error;
};

}  // namespace tensir::ir
