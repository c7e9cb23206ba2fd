// When a timing is believed.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace tensir::tune {

// A kernel counts as faster only below this share of another's time.
constexpr double winning_ratio = 0.995;

// Times these entrants in turn, and returns their times.
using Timer = std::function<std::vector<double>(const std::vector<std::size_t>& entrants)>;

struct RaceResult {
  std::vector<double> seconds;
  std::vector<double> ratios;  // to the incumbent's time in the same heat
  std::size_t winner = 0;
};

// Entrant 0 is the incumbent. Another wins only by being faster in two separate heats.
RaceResult race(std::size_t entrants, const Timer& timer);

}  // namespace tensir::tune
