// A candidate takes seconds to compile, so a run sees only dozens. This strategy spends each one where the
// expected improvement is largest: on a new sketch, or on turning one or more knobs of a good one.
#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "tune/effects.h"
#include "tune/strategy.h"

namespace tensir::tune {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

constexpr int opening_sketches = 4;
// A knob's choices are opened in the cost model's order, this many past the last that was tried.
constexpr int choices_ahead = 2;
// All in log(cost). A sketch this far behind is not refined.
constexpr double hopeless = 0.35;
// A spill or a rejection counts as no worse than this, lest it condemn all the knobs that were turned with
// it.
constexpr double worst_lesson = 0.12;
// How far a choice's effect differs from one sketch to another.
constexpr double borrowed_doubt = 0.07;
// An untried sketch, against the best one's first plan.
constexpr double sketch_penalty = 0.12;  // for each doubling of its rank
constexpr double sketch_spread = 0.18;

struct Proposal {
  plan::Plan plan;
  double gain = -1;
};

struct SketchHistory {
  std::vector<const Observation*> observations;
  std::set<std::vector<int>> tried;
  const Observation* best = nullptr;  // of the accepted
  double unrefined = infinity;        // the cost of its first plan
};
using Sketches = std::map<int, SketchHistory>;

Sketches by_sketch(const History& history) {
  Sketches sketches;
  for (const Observation& observation : history) {
    SketchHistory& sketch = sketches[observation.plan.sketch];
    sketch.observations.push_back(&observation);
    sketch.tried.insert(observation.plan.choices);
    if (observation.plan.choices.empty()) sketch.unrefined = observation.cost.value_or(infinity);
    if (observation.cost.value_or(infinity) < (sketch.best != nullptr ? *sketch.best->cost : infinity)) {
      sketch.best = &observation;
    }
  }
  return sketches;
}

std::vector<plan::Knob> open_choices(std::vector<plan::Knob> knobs, const SketchHistory& history) {
  for (std::size_t knob = 0; knob < knobs.size(); ++knob) {
    int last_tried = 0;
    for (const std::vector<int>& choices : history.tried) {
      if (knob < choices.size()) last_tried = std::max(last_tried, choices[knob]);
    }
    knobs[knob].choices = std::min(knobs[knob].choices, last_tried + 1 + choices_ahead);
  }
  return knobs;
}

// Whether the sketch has the knobs that another sketch's plan turns, and those choices open.
bool is_alike(const std::vector<plan::Knob>& ours, const std::vector<plan::Knob>& theirs,
              const std::vector<int>& choices) {
  for (std::size_t knob = 0; knob < choices.size(); ++knob) {
    if (choices[knob] == 0) continue;
    if (knob >= ours.size() || ours[knob].name != theirs[knob].name || choices[knob] >= ours[knob].choices)
      return false;
  }
  return true;
}

Effects learn(const Space& space, const Sketches& sketches, int sketch,
              const std::vector<plan::Knob>& knobs) {
  const SketchHistory& history = sketches.at(sketch);
  const double level = std::log(*history.best->cost);
  Effects effects(knobs, level);
  for (const Observation* seen : history.observations) {
    if (seen->cost)
      effects.observe(seen->plan.choices, std::min(std::log(*seen->cost), level + worst_lesson));
  }
  // A plan that is being built is taken to turn out as expected, so the next one asks something else.
  for (const Observation* seen : history.observations) {
    if (!seen->cost) effects.observe(seen->plan.choices, effects.predict(seen->plan.choices).mean);
  }
  // What a knob did to another sketch, as prefetching may, it will roughly do to this one.
  const double unrefined = effects.predict({}).mean;
  for (const auto& [other, known] : sketches) {
    if (other == sketch || known.observations.size() < 2 || !std::isfinite(known.unrefined)) continue;
    const std::vector<plan::Knob> other_knobs = space.knobs(other);
    for (const Observation* seen : known.observations) {
      const std::vector<int>& choices = seen->plan.choices;
      if (choices.empty() || !is_alike(knobs, other_knobs, choices)) continue;
      const double guess =
          seen->cost ? unrefined + std::min(std::log(*seen->cost / known.unrefined), 2 * worst_lesson)
                     : effects.predict(choices).mean;
      effects.observe(choices, guess, borrowed_doubt);
    }
  }
  return effects;
}

// Climbs from the sketch's best plan, one knob at a time, for as long as the expected improvement rises.
Proposal refine(const Space& space, const Sketches& sketches, int sketch, double best) {
  const SketchHistory& history = sketches.at(sketch);
  const plan::Plan& start = history.best->plan;
  const std::vector<plan::Knob> knobs = open_choices(space.knobs(start.sketch), history);
  const Effects effects = learn(space, sketches, sketch, knobs);
  // The best timing is partly luck, so gains count from what the model makes of it.
  const double goal = effects.predict(start.choices).mean - (std::log(*history.best->cost) - best);
  Proposal proposal{start};
  for (bool rose = true; rose;) {
    rose = false;
    plan::Plan from = proposal.plan;
    from.choices.resize(knobs.size());
    for (std::size_t knob = 0; knob < knobs.size(); ++knob) {
      plan::Plan turned = from;
      for (int choice = 0; choice < knobs[knob].choices; ++choice) {
        turned.choices[knob] = choice;
        const double gain = expected_improvement(effects.predict(turned.choices), goal);
        if (gain <= proposal.gain || history.tried.contains(trimmed(turned).choices)) continue;
        proposal = {trimmed(turned), gain};
        rose = true;
      }
    }
  }
  return proposal;
}

}  // namespace

std::optional<plan::Plan> guided(const Space& space, const History& history, std::uint64_t seed) {
  Sketches sketches = by_sketch(history);
  int untried = 0;
  while (untried < space.sketches && sketches[untried].tried.contains({})) ++untried;
  if (untried < std::min(space.sketches, opening_sketches)) return plan::Plan{untried, {}};

  double best = infinity;
  double best_unrefined = infinity;
  for (const Observation& seen : history) {
    const double log_cost = std::log(seen.cost.value_or(infinity));
    best = std::min(best, log_cost);
    if (seen.plan.choices.empty()) best_unrefined = std::min(best_unrefined, log_cost);
  }
  Proposal proposal;
  if (untried < space.sketches && std::isfinite(best_unrefined)) {
    const Belief belief{best_unrefined + sketch_penalty * std::log2(1 + untried),
                        sketch_spread * sketch_spread};
    // Refining would gain as much there as it has here, so the first plans are compared.
    proposal = {{untried, {}}, expected_improvement(belief, best_unrefined)};
  }
  for (const auto& [sketch, known] : sketches) {
    if (known.best == nullptr || std::log(*known.best->cost) > best + hopeless) continue;
    const Proposal refined = refine(space, sketches, sketch, best);
    if (refined.gain > proposal.gain) proposal = refined;
  }
  return proposal.gain >= 0 ? proposal.plan : exhaustive(space, history, seed);
}

}  // namespace tensir::tune
