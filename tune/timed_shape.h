// What is timed to stand for the user's call.
#pragma once

#include <cstdint>

#include "ir/module.h"

namespace tensir::tune {

struct TimedShape {
  std::int64_t items = 1;   // in memory
  std::int64_t window = 1;  // in one sample
  double bytes = 0;
};

TimedShape timed_shape(const ir::Function& function, std::int64_t items);

}  // namespace tensir::tune
