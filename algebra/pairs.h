#pragma once

#include <utility>
#include <vector>

namespace tensir::algebra {

// Pairs of operands to contract in turn. The inputs are numbered from 0, and each pair's result gets the next
// number.
using Pairs = std::vector<std::pair<int, int>>;

}  // namespace tensir::algebra
