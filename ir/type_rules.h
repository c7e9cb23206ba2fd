// Which types are valid. The parser asks as soon as it has read one, since sizes must not overflow.
#pragma once

#include <optional>
#include <string>

#include "ir/type.h"

namespace tensir::ir {

struct Violation {
  std::string message;
  std::string rule;
};

// Passing this makes packed_memref() safe.
std::optional<Violation> check_extents(ScalarType scalar, const std::vector<std::int64_t>& extents);
std::optional<Violation> check_type(const Type& type);

}  // namespace tensir::ir
