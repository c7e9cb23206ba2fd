// How a product of two tensors becomes loops over matrix products.
#pragma once

#include <array>
#include <optional>

#include "lower/library/gemm_shape.h"

namespace tensir::lower {

struct GemmMapping {
  bool swapped = false;  // the nest's second factor is the library's first
  LibraryCall call;
  std::array<bool, 3> copied{};  // of the library's A, B and C
  int scaled = none;             // the copy that takes alpha, where the library does not
};

// The cheapest, for a nest of one term of two factors, once its operands have been through fix_strides().
// Nothing if it is beyond the library's integers.
std::optional<GemmMapping> best_mapping(const Program& program, const Nest& nest, Library library, int lanes);

// Whether the operand is a constant that can be laid out anew while compiling.
bool is_foldable(const Program& program, const Access& access);
// As BLAS takes them: one stride is 1, and the other at least the first one's extent. Nothing for any other
// layout. The stride along an extent of 1 is free.
std::optional<GemmShape::Strides> blas_strides(GemmShape::Strides strides, std::int64_t rows,
                                               std::int64_t columns);

}  // namespace tensir::lower
