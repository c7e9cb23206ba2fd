// Timing that withstands a noisy machine: on one core, the cases in turn, round after round.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace tensir::runtime {

struct TimedCase {
  std::function<void(std::int64_t repeats)> run;
  std::function<void()> prepare;  // before each sample, not timed; may be empty
  std::int64_t max_repeats = INT64_MAX;
};

struct TimingOptions {
  double seconds = 1;  // for all the cases together
  int min_rounds = 3;
  double sample_seconds = 200e-6;  // a sample repeats its case for about this long
  double warms_up_below = 2e-3;    // a repeat that is this long warms the caches itself
  bool wakes_threads = false;      // warms up for long enough that threads which slept meanwhile are at work
};

struct Timing {
  double seconds = 0;           // for one repeat: the minimum of the samples
  std::vector<double> samples;  // for one repeat, in each round
};

// One Timing for each case. The calling thread is pinned meanwhile.
std::vector<Timing> time_in_turn(const std::vector<TimedCase>& cases, const TimingOptions& options = {});

}  // namespace tensir::runtime
