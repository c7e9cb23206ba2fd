#include "tune/race.h"

#include <algorithm>
#include <numeric>

namespace tensir::tune {

double paired_ratio(const runtime::Timing& a, const runtime::Timing& b) {
  struct Round {
    double slowness;
    double ratio;
  };
  std::vector<Round> rounds;
  rounds.reserve(a.samples.size());
  for (std::size_t round = 0; round < a.samples.size(); ++round) {
    rounds.push_back({a.samples[round] * b.samples[round], a.samples[round] / b.samples[round]});
  }
  std::sort(rounds.begin(), rounds.end(), [](Round x, Round y) { return x.slowness < y.slowness; });
  rounds.resize((rounds.size() + 3) / 4);
  std::sort(rounds.begin(), rounds.end(), [](Round x, Round y) { return x.ratio < y.ratio; });
  return rounds[rounds.size() / 2].ratio;
}

RaceResult race(std::size_t kernels, const Timer& timer) {
  RaceResult result{std::vector<double>(kernels), std::vector<double>(kernels)};
  std::vector<std::size_t> remaining(kernels);
  std::iota(remaining.begin(), remaining.end(), 0);
  // The first measurement's winners were picked for their luck too, so the second measurement's times are the
  // ones kept.
  for (int measurement = 0; measurement < 2 && (measurement == 0 || remaining.size() > 1); ++measurement) {
    const std::vector<runtime::Timing> timings = timer(remaining);
    for (std::size_t place = 0; place < remaining.size(); ++place) {
      result.seconds[remaining[place]] = timings[place].seconds;
      result.ratios[remaining[place]] = paired_ratio(timings[place], timings[0]);
    }
    std::erase_if(remaining,
                  [&](std::size_t kernel) { return kernel != 0 && result.ratios[kernel] >= winning_ratio; });
  }
  for (const std::size_t kernel : remaining) {
    if (result.ratios[kernel] < result.ratios[result.winner]) result.winner = kernel;
  }
  return result;
}

}  // namespace tensir::tune
