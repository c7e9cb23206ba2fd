// What the timings of one sketch say about each choice of its knobs.
#pragma once

#include <cstddef>
#include <vector>

#include "plan/planner.h"

namespace tensir::tune {

// A normal distribution over the logarithm of a cost.
struct Belief {
  double mean = 0;
  double variance = 0;
};

// Bayesian linear regression: log(cost) is the sketch's own level plus one effect for each knob's choice.
// Knobs act on different parts of a kernel, so their effects nearly add, and a plan that turns several
// teaches something about each.
class Effects {
 public:
  // Knows of the first knobs[k].choices choices of each knob.
  Effects(const std::vector<plan::Knob>& knobs, double level);

  [[nodiscard]] Belief predict(const std::vector<int>& choices) const;
  // `doubt` is a standard deviation on top of a timing's own.
  void observe(const std::vector<int>& choices, double log_cost, double doubt = 0);

 private:
  [[nodiscard]] std::vector<std::size_t> terms_of(const std::vector<int>& choices) const;

  std::vector<std::size_t> first_term_;  // for each knob; term 0 is the level
  std::vector<double> means_;
  std::vector<std::vector<double>> covariance_;
};

// How far below `best` such a value lies on average, counting values above it as 0.
double expected_improvement(Belief belief, double best);

}  // namespace tensir::tune
