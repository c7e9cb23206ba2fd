#include "tune/effects.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tensir::tune {
namespace {

// Before any timing, as shares of the time that a knob acts on: how far the cost model is off for one choice,
// and how much worse a choice is for each doubling of its rank.
constexpr double choice_spread = 0.15;
constexpr double rank_penalty = 0.05;
// Even a knob that the cost model thinks nothing of gets its turn.
constexpr double least_weight = 0.02;
// The noise of a timing, and what does not add up.
constexpr double noise = 0.012;

}  // namespace

Effects::Effects(const std::vector<plan::Knob>& knobs, double level) : means_{level} {
  std::vector<double> spreads{1};
  for (const plan::Knob& knob : knobs) {
    first_term_.push_back(means_.size());
    const double weight = std::clamp(knob.weight, least_weight, 1.0);
    for (int choice = 0; choice < knob.choices; ++choice) {
      means_.push_back(weight * rank_penalty * std::log2(1 + choice));
      spreads.push_back(weight * choice_spread);
    }
  }
  covariance_.assign(means_.size(), std::vector<double>(means_.size()));
  for (std::size_t term = 0; term < means_.size(); ++term)
    covariance_[term][term] = spreads[term] * spreads[term];
}

std::vector<std::size_t> Effects::terms_of(const std::vector<int>& choices) const {
  std::vector<std::size_t> terms{0};
  for (std::size_t knob = 0; knob < first_term_.size(); ++knob) {
    terms.push_back(first_term_[knob] + (knob < choices.size() ? choices[knob] : 0));
  }
  return terms;
}

Belief Effects::predict(const std::vector<int>& choices) const {
  const std::vector<std::size_t> terms = terms_of(choices);
  Belief belief;
  for (const std::size_t row : terms) {
    belief.mean += means_[row];
    for (const std::size_t column : terms) belief.variance += covariance_[row][column];
  }
  return belief;
}

void Effects::observe(const std::vector<int>& choices, double log_cost, double doubt) {
  const Belief before = predict(choices);
  const double variance = before.variance + noise * noise + doubt * doubt;
  std::vector<double> shared(means_.size());  // each term's covariance with the observation
  for (const std::size_t term : terms_of(choices)) {
    for (std::size_t other = 0; other < shared.size(); ++other) shared[other] += covariance_[term][other];
  }
  for (std::size_t row = 0; row < shared.size(); ++row) {
    const double gain = shared[row] / variance;
    if (gain == 0) continue;
    means_[row] += gain * (log_cost - before.mean);
    for (std::size_t column = 0; column < shared.size(); ++column)
      covariance_[row][column] -= gain * shared[column];
  }
}

double expected_improvement(Belief belief, double best) {
  const double spread = std::sqrt(std::max(belief.variance, 1e-12));
  const double z = (best - belief.mean) / spread;
  const double below = std::erfc(-z / std::numbers::sqrt2) / 2;
  const double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
  return spread * (z * below + density);
}

}  // namespace tensir::tune
