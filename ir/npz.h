// The .npz archives of NumPy and SciPy.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "ir/coordinates.h"

namespace tensir::ir {

// The one array that numpy.savez wrote, or the entries that scipy.sparse.save_npz did, with repeated ones
// added up. `path` is for messages.
std::variant<Tensor, Coordinates> parse_npz(std::string_view bytes, const std::string& path);

}  // namespace tensir::ir
