// Strategies pick the next plan from what is known. They keep no state, so a log replays and resumes them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "plan/planner.h"

namespace tensir::tune {

// The shape of a plan::Planner's plans.
struct Space {
  int sketches = 0;
  std::function<std::vector<plan::Knob>(int sketch)> knobs;
};

struct Observation {
  plan::Plan plan;             // trimmed
  std::optional<double> cost;  // a time in any unit; infinite if rejected; nothing while it is being built
};

using History = std::vector<Observation>;

// A trimmed plan that the history lacks, or nothing when there is none. The first is the default, Plan{}.
using Strategy = std::optional<plan::Plan> (*)(const Space& space, const History& history,
                                               std::uint64_t seed);

std::optional<plan::Plan> exhaustive(const Space& space, const History& history, std::uint64_t seed);
std::optional<plan::Plan> random(const Space& space, const History& history, std::uint64_t seed);
std::optional<plan::Plan> guided(const Space& space, const History& history, std::uint64_t seed);

// Throws an ir::Error that lists the names.
Strategy find_strategy(std::string_view name);

// Without trailing zeros, so that equal plans compare equal.
plan::Plan trimmed(plan::Plan plan);
bool contains(const Space& space, const plan::Plan& plan);

}  // namespace tensir::tune
