#include "tune/strategy.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <set>

#include "runtime/test_support.h"
#include "tune/race.h"

namespace tensir::tune {
namespace {

// A kernel whose time is the sum of its parts, with a cost model that ranks their choices only roughly.
class Landscape {
 public:
  Landscape(unsigned seed, int sketches, int knobs, int choices) : knobs_(knobs), times_(sketches) {
    std::mt19937 generator(seed);
    const auto uniform = [&] { return static_cast<double>(generator()) / std::mt19937::max(); };
    double total = 0;
    for (plan::Knob& knob : knobs_) total += (knob = {"", choices, 0.2 + uniform()}).weight;
    for (plan::Knob& knob : knobs_) knob.weight /= total;
    for (int sketch = 0; sketch < sketches; ++sketch) {
      const double level = 1 + 0.06 * sketch + 0.3 * uniform();
      for (const plan::Knob& knob : knobs_) {
        std::vector<double>& times = times_[sketch].emplace_back();
        for (int choice = 0; choice < choices; ++choice) {
          const double spill = choice > 0 && uniform() < 0.1 ? 1 : 0;
          times.push_back(level * knob.weight * (1 + 0.025 * choice + 0.35 * uniform() + spill));
        }
      }
    }
  }

  [[nodiscard]] Space space() const {
    return {static_cast<int>(times_.size()), [this](int) { return knobs_; }};
  }

  [[nodiscard]] double cost(plan::Plan plan) const {
    plan.choices.resize(knobs_.size());
    double sum = 0;
    for (std::size_t knob = 0; knob < knobs_.size(); ++knob)
      sum += times_[plan.sketch][knob][plan.choices[knob]];
    return sum;
  }

 private:
  std::vector<plan::Knob> knobs_;
  std::vector<std::vector<std::vector<double>>> times_;
};

// Asks for four plans before it tells their costs, as a round does, and adds a little noise.
History search(Strategy strategy, const Landscape& landscape, std::size_t count, std::uint64_t seed = 1) {
  History history;
  std::mt19937 noise(1);
  while (history.size() < count) {
    const std::optional<plan::Plan> plan = strategy(landscape.space(), history, seed);
    if (!plan) break;
    history.push_back({*plan});
    for (Observation& seen : history) {
      if (history.size() % 4 != 0 || seen.cost) continue;
      seen.cost = landscape.cost(seen.plan) * (1 + static_cast<double>(noise() % 100) / 1e4);
    }
  }
  return history;
}

double mean_best_cost(Strategy strategy, int knobs, std::size_t count) {
  constexpr unsigned landscapes = 20;
  double sum = 0;
  for (unsigned seed = 0; seed < landscapes; ++seed) {
    const Landscape landscape(seed, 10, knobs, 8);
    double best = std::numeric_limits<double>::infinity();
    for (const Observation& seen : search(strategy, landscape, count))
      best = std::min(best, landscape.cost(seen.plan));
    sum += best / landscape.cost({});
  }
  return sum / landscapes;
}

TEST_CASE("each strategy starts from the default, and visits every plan once") {
  const Landscape landscape(1, 5, 2, 4);
  const History history = search(find_strategy(GENERATE("guided", "random", "exhaustive")), landscape, 1000);
  CHECK(history.front().plan == plan::Plan{});
  std::set<plan::Plan> plans;
  for (const Observation& seen : history) {
    CHECK(contains(landscape.space(), seen.plan));
    plans.insert(trimmed(seen.plan));
  }
  CHECK(history.size() == 5 * 4 * 4);
  CHECK(plans.size() == history.size());
}

TEST_CASE("strategies go on when every plan is rejected, and end in a space without knobs") {
  const Strategy strategy = find_strategy(GENERATE("guided", "random", "exhaustive"));
  const Space space{6, [](int sketch) { return std::vector<plan::Knob>(sketch % 2, {"", 2, 1}); }};
  History history;
  while (const auto plan = strategy(space, history, 1))
    history.push_back({*plan, std::numeric_limits<double>::infinity()});
  CHECK(history.size() == 9);
}

TEST_CASE("guided finds more in few candidates than the others") {
  const int knobs = GENERATE(3, 10);
  const std::size_t count = GENERATE(16, 48);
  const double found = mean_best_cost(guided, knobs, count);
  CAPTURE(knobs, count);
  CHECK(found < mean_best_cost(random, knobs, count));
  CHECK(found < mean_best_cost(exhaustive, knobs, count));
}

TEST_CASE("guided combines the choices that helped, and drops the one that did not") {
  const Space space{1, [](int) { return std::vector<plan::Knob>(3, {"", 2, 0.33}); }};
  const History history{{{}, 1.0}, {{0, {1}}, 0.93}, {{0, {0, 1}}, 1.08}, {{0, {0, 0, 1}}, 0.95}};
  CHECK(guided(space, history, 1) == plan::Plan{0, {1, 0, 1}});
}

TEST_CASE("guided does not repeat on one sketch what failed on another") {
  const Space space{2, [](int) { return std::vector<plan::Knob>{{"prefetch", 2, 0.9}, {"tile", 2, 0.8}}; }};
  const History history{{{}, 1.02}, {{1, {}}, 1.0}, {{0, {1}}, 1.3}};
  CHECK(guided(space, history, 1) == plan::Plan{1, {0, 1}});
}

TEST_CASE("the seed decides a random search") {
  const Landscape landscape(1, 10, 5, 8);
  CHECK(search(random, landscape, 9, 1).back().plan == search(random, landscape, 9, 1).back().plan);
  CHECK(search(random, landscape, 9, 1).back().plan != search(random, landscape, 9, 2).back().plan);
  CHECK(runtime::testing::contains(runtime::testing::error_of([] { find_strategy("best"); }),
                                   "guided, random"));
}

RaceResult scripted_race(const std::vector<std::vector<double>>& measurements) {
  std::size_t measurement = 0;
  RaceResult result = race(measurements[0].size(), [&](const std::vector<std::size_t>& kernels) {
    REQUIRE(kernels.size() == measurements.at(measurement).size());
    std::vector<runtime::Timing> timings;
    for (const double seconds : measurements[measurement++]) timings.push_back({seconds, {seconds}});
    return timings;
  });
  CHECK(measurement == measurements.size());
  return result;
}

TEST_CASE("one quiet moment does not decide a measurement") {
  runtime::Timing incumbent{150, std::vector<double>(40, 150)};
  runtime::Timing challenger{110, std::vector<double>(40, 165)};
  challenger.samples[7] = 110;
  incumbent.samples[8] = incumbent.samples[9] = 900;
  CHECK(paired_ratio(challenger, incumbent) == 1.1);
}

TEST_CASE("a challenger must win two measurements") {
  SECTION("nobody is clearly faster") { CHECK(scripted_race({{100, 99.8, 130}}).winner == 0); }
  SECTION("the incumbent was unlucky once") {
    const RaceResult result = scripted_race({{120, 105, 150}, {100, 105}});
    CHECK(result.winner == 0);
    CHECK(result.ratios == std::vector<double>{1, 1.05, 1.25});
  }
  SECTION("a slow spell covers the second measurement") {
    const RaceResult result = scripted_race({{100, 120, 80, 90}, {200, 190, 180}});
    CHECK(result.winner == 3);
    CHECK(result.ratios[3] == 0.9);
  }
}

}  // namespace
}  // namespace tensir::tune
