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

RaceResult race(std::size_t entrants, const Timer& timer) {
  RaceResult result{std::vector<double>(entrants), std::vector<double>(entrants)};
  std::vector<std::size_t> field(entrants);
  std::iota(field.begin(), field.end(), 0);
  // The first heat's winners were picked for their luck too, so the second heat's times are the ones kept.
  for (int heat = 0; heat < 2 && (heat == 0 || field.size() > 1); ++heat) {
    const std::vector<runtime::Timing> timings = timer(field);
    for (std::size_t lane = 0; lane < field.size(); ++lane) {
      result.seconds[field[lane]] = timings[lane].seconds;
      result.ratios[field[lane]] = paired_ratio(timings[lane], timings[0]);
    }
    std::erase_if(
        field, [&](std::size_t entrant) { return entrant != 0 && result.ratios[entrant] >= winning_ratio; });
  }
  for (const std::size_t entrant : field) {
    if (result.ratios[entrant] < result.ratios[result.winner]) result.winner = entrant;
  }
  return result;
}

}  // namespace tensir::tune
