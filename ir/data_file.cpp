#include "ir/data_file.h"

#include <fmt/format.h>

#include "ir/matrix_market.h"
#include "ir/npy.h"

namespace tensir::ir {
namespace {

void expect_shape(const Source& file, const std::vector<std::int64_t>& found,
                  const std::vector<std::int64_t>& wanted) {
  if (found == wanted) return;
  throw ShapeMismatch(
      fmt::format("{} holds {}, but {} is needed", file.path, shape_text(found), shape_text(wanted)));
}

}  // namespace

SparseTensor constant_from_file(const Source& file, const MemrefType& type) {
  if (is_npy(file.text)) {
    const Tensor tensor = parse_npy(file.text, file.path);
    expect_shape(file, tensor.extents, type.extents);
    return SparseTensor(convert(tensor, type.scalar, file.path));
  }
  const MatrixMarket matrix = parse_matrix_market(file, type.scalar);
  // The format has only matrices, so a row or a column stands for a vector.
  const bool is_vector = type.extents.size() < 2 && (matrix.rows == 1 || matrix.columns == 1) &&
                         matrix.rows * matrix.columns == entry_count(type);
  if (!is_vector) expect_shape(file, {matrix.rows, matrix.columns}, type.extents);
  std::vector<std::int64_t> positions;
  Tensor values = zero_tensor(type.scalar, {std::ssize(matrix.entries)});
  for (const auto& [row, column, value] : matrix.entries) {
    set_entry(values, std::ssize(positions), value);
    positions.push_back(row + column * matrix.rows);
  }
  return {type.extents, positions, values};
}

std::vector<Pattern::Entry> pattern_from_file(const Source& file, std::int64_t rows, std::int64_t columns) {
  std::vector<Pattern::Entry> entries;
  if (is_npy(file.text)) {
    const Tensor tensor = parse_npy(file.text, file.path);
    expect_shape(file, tensor.extents, {rows, columns});
    for (std::int64_t position = 0; position < rows * columns; ++position) {
      if (!is_zero(entry(tensor, position))) entries.push_back({position % rows, position / rows});
    }
    return entries;
  }
  const MatrixMarket matrix = parse_matrix_market(file);
  expect_shape(file, {matrix.rows, matrix.columns}, {rows, columns});
  for (const auto& [row, column, value] : matrix.entries) {
    if (!matrix.lists_every_entry || !is_zero(value)) entries.push_back({row, column});
  }
  return entries;
}

}  // namespace tensir::ir
