#include "lower/library/libraries.h"

#include <algorithm>
#include <array>

namespace tensir::lower {
namespace {

constexpr std::array<LibraryTraits, 3> known_libraries{{
    // A stride may have just 32 bits in each, and in LIBXSMM's instructions an offset in bytes too.
    {Library::blis, "blis", true, 1.2, 3000, std::int64_t{INT32_MAX} * 4, 0},
    {Library::eigen, "eigen", true, 1.1, 20, std::int64_t{INT32_MAX} * 4, 0},
    {Library::libxsmm, "libxsmm", false, 0, 15, INT32_MAX / 2, 64},
}};

// In BLIS 0.9 the f32 kernels for small matrices read past the end of the result where they add to two
// leftover rows, and past the second factor where the first is row-major.
bool blis_stays_in_bounds(const GemmShape& shape, bool beta_is_literal) {
  const bool reads_result = !beta_is_literal || shape.beta != 0;
  return shape.scalar == ir::ScalarType::f64 ||
         (shape.rows > 1 && shape.a.row == 1 && (shape.rows % 4 < 2 || !reads_result));
}

// They also hand one leftover row to a routine that skips zeros, if the second factor or the result is
// row-major.
bool blis_keeps_nans(const GemmShape& shape) {
  return shape.rows % 2 == 0 || (shape.b.column != 1 && shape.c.column != 1);
}

}  // namespace

const LibraryTraits& traits_of(Library library) {
  return *std::ranges::find(known_libraries, library, &LibraryTraits::library);
}

std::vector<std::string> library_names() {
  std::vector<std::string> names;
  names.reserve(known_libraries.size());
  for (const LibraryTraits& traits : known_libraries) names.emplace_back(traits.name);
  return names;
}

std::optional<Library> library_named(std::string_view name) {
  const auto* found = std::ranges::find(known_libraries, name, &LibraryTraits::name);
  return found == known_libraries.end() ? std::nullopt : std::optional(found->library);
}

bool is_large_for_blis(const GemmShape& shape) {
  constexpr std::int64_t small = 200;
  return std::min({shape.rows, shape.columns, shape.depth}) > small;
}

void choose_path(GemmShape& shape, bool beta_is_literal) {
  // Eigen unrolls sums up to about this length, and beyond it packing wins.
  constexpr std::int64_t longest_lazy_sum = 12;
  // With sizes in its types, Eigen packs on the stack.
  constexpr std::int64_t most_fixed_entries = 4096;
  switch (shape.library) {
    case Library::blis:
      shape.unpacked = blis_stays_in_bounds(shape, beta_is_literal) && blis_keeps_nans(shape);
      break;
    case Library::eigen:
      shape.fixed_sizes = std::max(shape.rows, shape.columns) * shape.depth <= most_fixed_entries &&
                          shape.rows * shape.columns <= 4 * most_fixed_entries;
      shape.unpacked = shape.fixed_sizes && shape.depth <= longest_lazy_sum;
      break;
    case Library::libxsmm:
      shape.fixed_sizes = shape.unpacked = true;
      break;
  }
}

}  // namespace tensir::lower
