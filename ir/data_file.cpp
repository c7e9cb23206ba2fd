#include "ir/data_file.h"

#include <fmt/format.h>

#include <array>
#include <fstream>

#include "ir/compression.h"
#include "ir/files.h"
#include "ir/limits.h"
#include "ir/matrix_market.h"
#include "ir/npy.h"
#include "ir/npz.h"

namespace tensir::ir {
namespace {

using Contents = std::variant<Tensor, Coordinates>;

// Names the formats that people have for matrices and that we do not read.
void refuse_other_formats(std::string_view start, const std::string& path) {
  struct Format {
    std::size_t offset;
    std::string_view magic;
    std::string_view cause;
  };
  constexpr std::array<Format, 7> formats{{
      {0, "MATLAB", "it is a MATLAB .mat file; save the matrix with mmwrite"},
      {0, "# Created by Octave", "it is an Octave file; save the matrix with mmwrite"},
      {0, "\x89HDF", "it is an HDF5 file; save the array as .npy"},
      {0, "BZh", "it is compressed with bzip2; unpack it, or use gzip"},
      {0, "\3757zXZ", "it is compressed with xz; unpack it, or use gzip"},
      {0, "\x28\xB5\x2F\xFD", "it is compressed with zstd; unpack it, or use gzip"},
      {257, "ustar", "it is a tar archive; unpack it, and name the matrix's file"},
  }};
  const bool is_binary = start.find('\0') != std::string_view::npos;
  for (const Format& format : formats) {
    if (format.offset > 0 && (!is_binary || start.size() < format.offset)) continue;
    if (start.substr(format.offset).starts_with(format.magic))
      throw Error(fmt::format("cannot read {}: {}", path, format.cause));
  }
  // MATLAB's version 4 has no mark.
  if (is_binary && path.ends_with(".mat"))
    throw Error(fmt::format("cannot read {}: {}", path, formats[0].cause));
}

Contents parse_unpacked(const Source& file, std::optional<ScalarType> scalar) {
  if (is_npy(file.text)) return parse_npy(file.text, file.path);
  if (is_zip(file.text)) return parse_npz(file.text, file.path);
  refuse_other_formats(file.text, file.path);
  require_text(file);
  return parse_matrix_market(file, scalar);
}

// Text is rounded to `scalar` as it is read. Other files keep their type.
Contents parse_contents(const Source& file, std::optional<ScalarType> scalar) {
  if (!is_gzip(file.text)) return parse_unpacked(file, scalar);
  Source unpacked{file.path};
  try {
    unpacked.text = gunzip(file.text, limits::source_bytes);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", file.path, error.what()));
  }
  return parse_unpacked(unpacked, scalar);
}

void expect_shape(const Source& file, const Contents& contents, const std::vector<std::int64_t>& wanted) {
  const auto found = std::visit([](const auto& data) { return data.extents; }, contents);
  if (serves_as(found, wanted)) return;
  throw ShapeMismatch(
      fmt::format("{} holds {}, but {} is needed", file.path, shape_text(found), shape_text(wanted)));
}

Tensor converted_values(const Source& file, const Coordinates& listed, ScalarType scalar) {
  Tensor values = zero_tensor(scalar, listed.values.extents);
  for (std::int64_t n = 0; n < std::ssize(listed.positions); ++n) {
    const Number given = entry(listed.values, n);
    const std::optional<Number> value = convert(given, listed.values.scalar, scalar);
    if (!value) {
      throw Error(fmt::format("{}: {} at {} does not fit {}", file.path,
                              to_string(given, listed.values.scalar),
                              index_text(listed.extents, listed.positions[n]), name_of(scalar)));
    }
    set_entry(values, n, *value);
  }
  return values;
}

}  // namespace

std::string read_data_file(const std::filesystem::path& path) {
  std::string start(512, '\0');
  // What is taken from a pipe is gone, and a pipe has a limit of its own.
  if (std::error_code none; !std::filesystem::is_regular_file(path, none)) return read_file(path);
  start.resize(std::ifstream(path).read(start.data(), std::ssize(start)).gcount());
  if (is_npy(start)) return read_file(path);
  if (is_zip(start)) return read_file(path, limits::archive_bytes);
  if (!is_gzip(start)) refuse_other_formats(start, path.string());
  return read_file(path, limits::source_bytes);
}

Tensor tensor_from_file(const Source& file) {
  Contents contents = parse_contents(file, std::nullopt);
  const auto* listed = std::get_if<Coordinates>(&contents);
  if (listed == nullptr) return std::get<Tensor>(std::move(contents));
  return SparseTensor(listed->extents, listed->positions, listed->values).dense();
}

SparseTensor constant_from_file(const Source& file, const MemrefType& type) {
  Contents contents = parse_contents(file, type.scalar);
  expect_shape(file, contents, type.extents);
  if (const auto* listed = std::get_if<Coordinates>(&contents))
    return {type.extents, listed->positions, converted_values(file, *listed, type.scalar)};
  auto& dense = std::get<Tensor>(contents);
  if (dense.scalar != type.scalar) dense = convert(dense, type.scalar, file.path);
  dense.extents = type.extents;
  return SparseTensor(dense);
}

std::vector<Pattern::Entry> pattern_from_file(const Source& file, std::int64_t rows, std::int64_t columns) {
  const Contents contents = parse_contents(file, ScalarType::f64);
  expect_shape(file, contents, {rows, columns});
  std::vector<Pattern::Entry> entries;
  const auto add = [&](std::int64_t position) { entries.push_back({position % rows, position / rows}); };
  if (const auto* listed = std::get_if<Coordinates>(&contents)) {
    for (const std::int64_t position : listed->positions) add(position);
    return entries;
  }
  for (std::int64_t position = 0; position < rows * columns; ++position) {
    if (!is_zero(entry(std::get<Tensor>(contents), position))) add(position);
  }
  return entries;
}

}  // namespace tensir::ir
