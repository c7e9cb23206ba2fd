#pragma once

#include "lower/loops/loops.h"

namespace tensir::lower {

// The loops as the steps so far have left them. They serve one thread at a time.
struct ScheduledLoops {
  Program program;
  int vector_bytes = 0;
  // The position of the nest that was named last, in each list on the way to it. Steps mostly name nests near
  // each other, so the next search starts there.
  mutable std::vector<std::size_t> last_named{};
};

}  // namespace tensir::lower
