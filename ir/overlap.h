// Whether two strided views of one tensor share an entry.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/type.h"

namespace tensir::ir {

// `b` starts `distance` scalars after `a`. The answer is exact. Each step of the search spends one of
// `budget`, and there is no answer once that is gone.
std::optional<bool> share_entry(const MemrefType& a, const MemrefType& b, std::int64_t distance,
                                std::int64_t& budget);

}  // namespace tensir::ir
