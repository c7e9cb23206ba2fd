// Benchmarks as Kokkos programs, for a machine that has a device and no tensir.
#pragma once

#include "bench/options.h"

namespace tensir::bench {

// Fills options.ahead_of_time with a program for each file, and the script that runs them.
void write_benchmark_programs(const Options& options);
// Builds the same programs, and runs them here. Returns the exit status.
int time_on_device(const Options& options);

}  // namespace tensir::bench
