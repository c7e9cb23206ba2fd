// What the lowering knows of each library. docs/libraries.md says where it comes from.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lower/library/gemm_shape.h"

namespace tensir::lower {

struct LibraryTraits {
  Library library = Library::blis;
  std::string_view name;
  bool scales = false;            // takes any alpha and beta, not just alpha = 1 and beta = 0 or 1
  double row_major_slowdown = 0;  // where the first factor is row-major; 0 if it may not be
  double call_cycles = 0;         // of the smallest product
  std::int64_t most_bytes = 0;    // from the first entry of a matrix to its last
  std::int64_t block = 0;         // a product larger than its cube is cut into such blocks; 0 for never
};

const LibraryTraits& traits_of(Library library);
std::vector<std::string> library_names();
std::optional<Library> library_named(std::string_view name);

// Sets `fixed_sizes` and `unpacked`.
void choose_eigen_path(GemmShape& shape);
// Whether BLIS packs it on every path, so that its widest kernels are its best.
bool is_large_for_blis(const GemmShape& shape);

// The libraries that a schedule may call.
struct Libraries {
  std::vector<Library> allowed;
  bool first_by_default = false;  // the default schedule calls the first one wherever it can
};

}  // namespace tensir::lower
