// The limits of the machine, as cases to time in turn with kernels.
#pragma once

#include "ir/type.h"
#include "runtime/timing.h"

namespace tensir::runtime {

// The rate is work / Timing::seconds.
struct Probe {
  TimedCase timed;
  double work = 0;  // of one repeat
};

// Flops of independent FMAs on this CPU's widest vectors, in f32 or f64, on all the threads together.
Probe fma_probe(ir::ScalarType scalar, int threads = 1);

// Bytes read plus bytes written by y += a * x, on arrays that take `bytes` together. A repeat takes the next
// `window` bytes of them on each thread, round and round.
Probe bandwidth_probe(std::int64_t bytes, std::int64_t window = INT64_MAX, int threads = 1);

// The same by memcpy.
Probe copy_probe(std::int64_t bytes, std::int64_t window, int threads);

}  // namespace tensir::runtime
