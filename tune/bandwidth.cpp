#include "tune/bandwidth.h"

#include <algorithm>

#include "runtime/probes.h"

namespace tensir::tune {
namespace {

double bandwidth_over(double bytes, int threads) {
  const runtime::Probe probe = runtime::bandwidth_probe(static_cast<std::int64_t>(bytes), INT64_MAX, threads);
  return probe.work / runtime::time_in_turn({probe.timed}, {.seconds = 0.02, .min_rounds = 3})[0].seconds;
}

}  // namespace

Bandwidth measure_bandwidth(double working_set_bytes, double budget, int threads) {
  // The larger probe takes half a second, most of it in page faults.
  const double memory_bytes = (budget < 15 ? 128 : 512) * 1024.0 * 1024;
  const double memory = bandwidth_over(memory_bytes, threads);
  const bool is_cached = working_set_bytes < memory_bytes / 4;
  return {memory,
          is_cached ? bandwidth_over(std::max(working_set_bytes, 8192.0 * threads), threads) : memory};
}

}  // namespace tensir::tune
