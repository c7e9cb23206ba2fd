// The Matrix Market exchange format.
#pragma once

#include <optional>
#include <variant>

#include "ir/coordinates.h"
#include "ir/diagnostic.h"

namespace tensir::ir {

// A Tensor for an `array` file. A symmetric matrix gets both halves, and repeated entries are added up.
// Values are rounded once, to `scalar` or else to the file's own type; one that does not fit is an Error.
std::variant<Tensor, Coordinates> parse_matrix_market(const Source& source, std::optional<ScalarType> scalar);

}  // namespace tensir::ir
