// What is timed to stand for the user's call.
#pragma once

#include <cstdint>

#include "ir/module.h"

namespace tensir::tune {

// Past this no cache helps, and more items take the same time each.
constexpr std::int64_t largest_timed_bytes = 512 << 20;
// What one thread goes through in one sample, where the data comes from memory.
constexpr std::int64_t window_bytes = 4 << 20;

struct TimedShape {
  std::int64_t items = 1;   // in memory
  std::int64_t window = 1;  // in one sample
  double bytes = 0;
};

TimedShape timed_shape(const ir::Function& function, std::int64_t items, int threads = 1);

// The type whose FMA peak the function is compared with.
ir::ScalarType peak_type_of(const ir::Function& function);

}  // namespace tensir::tune
