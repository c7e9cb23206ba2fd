// Makes a failing program small.
#pragma once

#include <functional>

#include "conformance/random/compare.h"

namespace tensir::conformance {

struct Failure {
  Subject subject;
  Comparison comparison;
};

using Comparer = std::function<std::vector<Comparison>(std::span<const Subject>)>;

// Tries smaller extents, then drops instructions, regions and schedule steps for as long as the same kind of
// failure remains.
Failure shrink(Failure failure, const Comparer& compare);

}  // namespace tensir::conformance
