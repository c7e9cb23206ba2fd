// The element operator of order 7, timed beside the same in plain Kokkos.
#pragma once

namespace poisson {

// Prints the times, and returns whether the results agree.
bool benchmark(int cells);

}  // namespace poisson
