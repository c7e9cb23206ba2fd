#include "tune/strategy.h"

#include <fmt/format.h>

#include <random>
#include <set>

#include "ir/diagnostic.h"

namespace tensir::tune {
namespace {

std::set<plan::Plan> plans_in(const History& history) {
  std::set<plan::Plan> plans;
  for (const Observation& observation : history) plans.insert(observation.plan);
  return plans;
}

// Finds a new plan in which the choices from `knob` on add up to `sum`. `room` is the most that they can.
bool find_with_sum(const std::vector<plan::Knob>& knobs, std::size_t knob, int sum, int room,
                   const std::set<plan::Plan>& tried, plan::Plan& plan) {
  if (sum > room) return false;
  if (knob == knobs.size()) return !tried.contains(trimmed(plan));
  const int last = knobs[knob].choices - 1;
  for (int choice = std::min(sum, last); choice >= 0; --choice) {
    plan.choices[knob] = choice;
    if (find_with_sum(knobs, knob + 1, sum - choice, room - last, tried, plan)) return true;
  }
  return false;
}

}  // namespace

// By the rising sum of the sketch's and the choices' ranks, so that a run which is cut short has seen the
// plans that the cost model likes best.
std::optional<plan::Plan> exhaustive(const Space& space, const History& history, std::uint64_t /*seed*/) {
  const std::set<plan::Plan> tried = plans_in(history);
  for (int sum = 0, highest_sum = space.sketches - 1; sum <= highest_sum; ++sum) {
    for (int sketch = std::min(sum, space.sketches - 1); sketch >= 0; --sketch) {
      const std::vector<plan::Knob> knobs = space.knobs(sketch);
      int room = 0;
      for (const plan::Knob& knob : knobs) room += knob.choices - 1;
      highest_sum = std::max(highest_sum, sketch + room);
      plan::Plan plan{sketch, std::vector<int>(knobs.size())};
      if (find_with_sum(knobs, 0, sum - sketch, room, tried, plan)) return trimmed(plan);
    }
  }
  return {};
}

std::optional<plan::Plan> random(const Space& space, const History& history, std::uint64_t seed) {
  const std::set<plan::Plan> tried = plans_in(history);
  if (!tried.contains({})) return plan::Plan{};
  std::seed_seq seeds{seed, seed >> 32, std::uint64_t{history.size()}};
  std::mt19937_64 generator(seeds);
  const auto below = [&](int count) {
    return static_cast<int>(generator() % static_cast<std::uint64_t>(count));
  };
  for (int attempt = 0; attempt < 100; ++attempt) {
    plan::Plan plan{below(space.sketches), {}};
    for (const plan::Knob& knob : space.knobs(plan.sketch)) plan.choices.push_back(below(knob.choices));
    if (!tried.contains(trimmed(plan))) return trimmed(plan);
  }
  return exhaustive(space, history, seed);  // few are left
}

Strategy find_strategy(std::string_view name) {
  if (name == "guided") return guided;
  if (name == "random") return random;
  if (name == "exhaustive") return exhaustive;
  throw ir::Error(fmt::format("there is no strategy '{}'; there are guided, random and exhaustive", name));
}

plan::Plan trimmed(plan::Plan plan) {
  while (!plan.choices.empty() && plan.choices.back() == 0) plan.choices.pop_back();
  return plan;
}

bool contains(const Space& space, const plan::Plan& plan) {
  if (plan.sketch < 0 || plan.sketch >= space.sketches) return false;
  if (plan.choices.empty()) return true;
  const std::vector<plan::Knob> knobs = space.knobs(plan.sketch);
  if (plan.choices.size() > knobs.size()) return false;
  for (std::size_t knob = 0; knob < plan.choices.size(); ++knob) {
    if (plan.choices[knob] < 0 || plan.choices[knob] >= knobs[knob].choices) return false;
  }
  return true;
}

}  // namespace tensir::tune
