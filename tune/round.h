// Compiling a few candidates side by side. They are timed afterwards, when the cores are quiet.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "tune/builder.h"
#include "tune/strategy.h"

namespace tensir::tune {

struct RoundLimits {
  double typical_seconds = 0;  // to build one candidate; 0 if unknown
  // The time in which builds must end, if so many candidates are to be verified and timed afterwards.
  std::function<double(std::size_t candidates)> seconds_left;
  std::function<bool()> aborted;
};

// What the search needs of the host's planner, or of the device's.
struct Plans {
  Space space;
  std::function<lower::Schedule(const plan::Plan&)> schedule;
};
Plans plans_for(const Builder& builder, std::int64_t items);

struct Round {
  std::vector<BuiltCandidate> built;  // the required ones first; with those that failed to build
  std::vector<Duplicate> duplicates;
  bool exhausted = false;  // the strategy has no more plans
};

// Compiles the required candidates however long they take, and new ones as the time allows. The strategy
// takes the plans that were left to other shards as being built, until they are among the records.
Round build_round(const Builder& builder, const Plans& plans, const Records& records,
                  std::set<plan::Plan>& left_to_others, std::vector<BuiltCandidate> required,
                  const RoundLimits& limits);

}  // namespace tensir::tune
