#include "plan/device/planner.h"

#include <array>
#include <deque>
#include <map>

#include "algebra/translate.h"
#include "lower/analysis/constant_matrices.h"
#include "lower/loops/build_loops.h"
#include "lower/loops/queries.h"
#include "plan/device/cost_model.h"
#include "plan/rewrites.h"

namespace tensir::plan {
namespace {

// The knobs that every sketch has, before one for each set of similar nests.
enum DeviceKnob : std::uint8_t { threads_knob, own_items_knob, factor_knob, device_knobs };

// The cost model chooses between the first two.
constexpr std::array<int, 4> team_sizes{gpu::default_threads, 256, 64, 32};
// Besides powers of two, those that nearly fill waves with 3, 5 or 9 columns.
constexpr std::array<std::int64_t, 11> item_counts{1, 2, 3, 4, 6, 7, 8, 14, 16, 32, 64};

constexpr std::int64_t sums_of_a_factored_task = 4;

// Nests with the same choices share a knob.
std::vector<std::vector<std::size_t>> similar_nests_of(const DevicePrice& price) {
  std::vector<std::vector<std::size_t>> sets;
  std::map<std::vector<std::int64_t>, std::size_t> by_choices;
  for (std::size_t i = 0; i < price.nests.size(); ++i) {
    const PricedNest& priced = price.nests[i];
    if (priced.tilings.size() < 2) continue;
    std::vector<std::int64_t> choices;
    for (const DeviceTiling& tiling : priced.tilings) {
      for (const auto& side : tiling.sizes)
        choices.insert(choices.end(), {side.first - priced.nest->loops.data(), side.second});
      choices.push_back(tiling.unroll);
    }
    const auto found = by_choices.try_emplace(choices, sets.size());
    if (found.second) sets.emplace_back();
    sets[found.first->second].push_back(i);
  }
  return sets;
}

}  // namespace

struct DevicePlanner::State {
  struct Sketch {
    const DeviceCostModel* priced = nullptr;
    std::vector<algebra::Step> rewrites;
    std::int64_t items = 1;
    std::size_t team_size = 0;  // in team_sizes
    DevicePrice price;
  };
  Schedule host;
  std::deque<DeviceCostModel> models{};
  std::vector<Sketch> sketches{};

  static double cycles_of(const Sketch& sketch) { return sketch.price.cycles; }

  // With the best few numbers of items.
  void add(DeviceSketch found, const std::vector<algebra::Step>& rewrites) {
    constexpr std::size_t most_item_counts = 3;
    const DeviceCostModel& priced = models.emplace_back(std::move(found));
    std::vector<Sketch> own;
    for (const std::int64_t items : item_counts) {
      if (priced.suits(items))
        own.push_back({&priced, rewrites, items, 0, priced.price(items, team_sizes[0])});
    }
    std::ranges::stable_sort(own, {}, cycles_of);
    own.resize(std::min(own.size(), most_item_counts));
    for (Sketch& sketch : own) {
      DevicePrice larger = priced.price(sketch.items, team_sizes[1]);
      if (larger.cycles < 0.95 * sketch.price.cycles && priced.sketch.loops().mapping == Mapping::team)
        sketch.team_size = 1, sketch.price = std::move(larger);
      sketches.push_back(std::move(sketch));
    }
  }
};

DevicePlanner::DevicePlanner(const ir::Module& module, const ir::Function& function, Schedule host,
                             const Device& device, std::optional<Mapping> mapping)
    : state_(std::make_unique<State>(State{std::move(host)})) {
  algebra::Program operations = algebra::translate(module, function);
  // On a device, each team does the work that all items share.
  std::vector<algebra::Step> rewrites = choose_orders(operations, 1, Chains::regrouped);
  const auto add_sketches = [&] {
    for (DeviceSketch& found :
         device_sketches(build_loops(operations, ItemsRun::side_by_side), device, mapping))
      state_->add(std::move(found), rewrites);
  };
  add_sketches();
  if (const std::vector<algebra::Step> stacks = choose_stacks(operations); !stacks.empty()) {
    rewrites.insert(rewrites.end(), stacks.begin(), stacks.end());
    add_sketches();
  }
  std::ranges::stable_sort(state_->sketches, {}, State::cycles_of);
}

DevicePlanner::~DevicePlanner() = default;

int DevicePlanner::sketches() { return static_cast<int>(state_->sketches.size()); }

std::vector<Knob> DevicePlanner::knobs(int sketch) {
  const DevicePrice& price = state_->sketches.at(sketch).price;
  double total = 1;
  for (const PricedNest& priced : price.nests) total += priced.repeats * priced.tilings[0].busy;
  std::vector<Knob> knobs{
      {"threads", static_cast<int>(team_sizes.size()), 0.5}, {"prefetch", 2, 0.3}, {"factor", 2, 0.3}};
  for (const std::vector<std::size_t>& similar : similar_nests_of(price)) {
    const PricedNest& first = price.nests[similar[0]];
    Knob& knob = knobs.emplace_back(Knob{first.nest->name, static_cast<int>(first.tilings.size())});
    for (const std::size_t i : similar)
      knob.weight += price.nests[i].repeats * price.nests[i].tilings[0].busy / total;
  }
  return knobs;
}

Schedule DevicePlanner::schedule(const Plan& plan) {
  const State::Sketch& sketch = state_->sketches.at(plan.sketch);
  const auto choice = [&](std::size_t knob) { return knob < plan.choices.size() ? plan.choices[knob] : 0; };
  DeviceLoops loops = sketch.priced->sketch.loops();
  loops.items = sketch.items;
  loops.threads = team_sizes.at((sketch.team_size + choice(threads_knob)) % team_sizes.size());
  const DevicePrice price = sketch.priced->price(loops.items, loops.threads);
  std::vector<std::size_t> chosen(price.nests.size());
  std::size_t knob = device_knobs;
  for (const std::vector<std::size_t>& similar : similar_nests_of(sketch.price)) {
    for (const std::size_t i : similar) chosen[i] = choice(knob);
    ++knob;
  }
  Schedule schedule = state_->host;
  std::vector<DeviceStep>& steps = schedule.device_steps = sketch.priced->sketch.steps();
  steps.insert(steps.begin(), map_step(loops));
  for (std::size_t i = 0; i < price.nests.size(); ++i) {
    for (DeviceStep& step : steps_for(price.nests[i].tilings.at(chosen[i]), *price.nests[i].nest))
      steps.push_back(std::move(step));
    const Nest& nest = *price.nests[i].nest;
    if (choice(factor_knob) == 1 && !price.nests[i].tilings.at(chosen[i]).rolls &&
        matrix_rows(loops.program, nest) != none)
      steps.emplace_back(step::Factor{nest.name, sums_of_a_factored_task});
  }
  const std::vector<std::string> groups = sketch.priced->groups_to_prefetch();
  if (!groups.empty() && choice(own_items_knob) == 0) steps.emplace_back(step::PrefetchOwnItems{groups});
  steps = steps_after(sketch.rewrites, steps);
  return schedule;
}

std::vector<DeviceStep> default_device_steps(const ir::Module& module, const ir::Function& function,
                                             const Device& device, std::optional<Mapping> mapping) {
  return DevicePlanner(module, function, {}, device, mapping).schedule({}).device_steps;
}

Schedule with_device_part(Schedule schedule, const ir::Module& module, const ir::Function& function,
                          const Device& device) {
  if (schedule.device_steps.empty()) schedule.device_steps = default_device_steps(module, function, device);
  return schedule;
}

}  // namespace tensir::plan
