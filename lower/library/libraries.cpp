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

void choose_eigen_path(GemmShape& shape) {
  // Eigen unrolls sums up to about this length, and beyond it packing wins.
  constexpr std::int64_t longest_lazy_sum = 12;
  // With sizes in its types, Eigen packs on the stack.
  constexpr std::int64_t most_fixed_entries = 4096;
  shape.fixed_sizes = std::max(shape.rows, shape.columns) * shape.depth <= most_fixed_entries &&
                      shape.rows * shape.columns <= 4 * most_fixed_entries;
  shape.unpacked = shape.fixed_sizes && shape.depth <= longest_lazy_sum;
}

}  // namespace tensir::lower
