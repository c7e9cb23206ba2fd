#include "tune/race.h"

#include <numeric>

namespace tensir::tune {

RaceResult race(std::size_t entrants, const Timer& timer) {
  RaceResult result{std::vector<double>(entrants), std::vector<double>(entrants)};
  std::vector<std::size_t> field(entrants);
  std::iota(field.begin(), field.end(), 0);
  // The first heat's winners were picked for their luck too, so the second heat's times are the ones kept.
  for (int heat = 0; heat < 2 && (heat == 0 || field.size() > 1); ++heat) {
    const std::vector<double> seconds = timer(field);
    for (std::size_t lane = 0; lane < field.size(); ++lane) {
      result.seconds[field[lane]] = seconds[lane];
      result.ratios[field[lane]] = seconds[lane] / seconds[0];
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
