// When a timing is believed.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "runtime/timing.h"

namespace tensir::tune {

// A kernel counts as faster only below this share of another's time.
constexpr double winning_ratio = 0.995;

// Times these kernels in turn.
using Timer = std::function<std::vector<runtime::Timing>(const std::vector<std::size_t>& kernels)>;

struct RaceResult {
  std::vector<double> seconds;
  std::vector<double> ratios;  // to the incumbent's time in the same measurement
  std::size_t winner = 0;
};

// How many times as long `a` takes as `b`, from samples that were taken in turn. A measurement is too short
// to compare minima, since only one kernel may catch its one quiet moment. So this is the median ratio over
// the quietest quarter of the rounds.
double paired_ratio(const runtime::Timing& a, const runtime::Timing& b);

// Kernel 0 is the incumbent. Another wins only by being faster in two separate measurements.
RaceResult race(std::size_t kernels, const Timer& timer);

}  // namespace tensir::tune
