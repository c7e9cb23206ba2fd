#include "lower/device/device_planner.h"

#include <array>
#include <deque>
#include <map>

#include "lower/device/priced_draft.h"
#include "lower/loops/build_loops.h"
#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

// The knobs that every outline has, before one for each family of nests.
enum DeviceKnob : std::uint8_t { threads_knob, own_items_knob, device_knobs };

constexpr std::array<int, 4> team_sizes{gpu::default_threads, 64, 256, 32};
// Besides powers of two, those that nearly fill warps with 3, 5 or 9 columns.
constexpr std::array<std::int64_t, 11> item_counts{1, 2, 3, 4, 6, 7, 8, 14, 16, 32, 64};

// Nests with the same choices share a knob.
std::vector<std::vector<std::size_t>> families_of(const DevicePrice& price) {
  std::vector<std::vector<std::size_t>> families;
  std::map<std::vector<std::int64_t>, std::size_t> by_choices;
  for (std::size_t i = 0; i < price.nests.size(); ++i) {
    const PricedNest& priced = price.nests[i];
    if (priced.tilings.size() < 2) continue;
    std::vector<std::int64_t> choices;
    for (const DeviceTiling& tiling : priced.tilings) {
      for (const auto& side : tiling.sizes)
        choices.insert(choices.end(), {side.first - priced.nest->loops.data(), side.second});
    }
    const auto found = by_choices.try_emplace(choices, families.size());
    if (found.second) families.emplace_back();
    families[found.first->second].push_back(i);
  }
  return families;
}

}  // namespace

struct DevicePlanner::State {
  struct Outline {
    const PricedDeviceDraft* priced = nullptr;
    std::int64_t items = 1;
    DevicePrice price;
  };
  Schedule host;
  std::deque<PricedDeviceDraft> drafts{};
  std::vector<Outline> outlines{};
};

DevicePlanner::DevicePlanner(const ir::Module& module, const ir::Function& function, Schedule host,
                             std::optional<Mapping> mapping)
    : state_(std::make_unique<State>(State{std::move(host)})) {
  constexpr std::size_t most_for_each_draft = 3;
  const auto cycles = [](const State::Outline& outline) { return outline.price.cycles; };
  for (DeviceDraft& draft : device_drafts(build_loops(module, function), mapping)) {
    const PricedDeviceDraft& priced = state_->drafts.emplace_back(std::move(draft));
    std::vector<State::Outline> outlines;
    for (const std::int64_t items : item_counts) {
      if (priced.suits(items)) outlines.push_back({&priced, items, priced.price(items, team_sizes[0])});
    }
    std::ranges::stable_sort(outlines, {}, cycles);
    outlines.resize(std::min(outlines.size(), most_for_each_draft));
    state_->outlines.insert(state_->outlines.end(), outlines.begin(), outlines.end());
  }
  std::ranges::stable_sort(state_->outlines, {}, cycles);
}

DevicePlanner::~DevicePlanner() = default;

int DevicePlanner::outlines() { return static_cast<int>(state_->outlines.size()); }

std::vector<Knob> DevicePlanner::knobs(int outline) {
  const DevicePrice& price = state_->outlines.at(outline).price;
  double total = 1;
  for (const PricedNest& priced : price.nests) total += priced.repeats * priced.tilings[0].busy;
  std::vector<Knob> knobs{{"threads", static_cast<int>(team_sizes.size()), 0.5}, {"prefetch", 2, 0.3}};
  for (const std::vector<std::size_t>& family : families_of(price)) {
    const PricedNest& first = price.nests[family[0]];
    Knob& knob = knobs.emplace_back(Knob{first.nest->name, static_cast<int>(first.tilings.size())});
    for (const std::size_t i : family)
      knob.weight += price.nests[i].repeats * price.nests[i].tilings[0].busy / total;
  }
  return knobs;
}

Schedule DevicePlanner::schedule(const Plan& plan) {
  const State::Outline& outline = state_->outlines.at(plan.outline);
  const auto choice = [&](std::size_t knob) { return knob < plan.choices.size() ? plan.choices[knob] : 0; };
  DeviceLoops loops = outline.priced->draft.loops;
  loops.items = outline.items;
  loops.threads = team_sizes.at(choice(threads_knob));
  const DevicePrice price = outline.priced->price(loops.items, loops.threads);
  std::vector<std::size_t> chosen(price.nests.size());
  std::size_t knob = device_knobs;
  for (const std::vector<std::size_t>& family : families_of(outline.price)) {
    for (const std::size_t i : family) chosen[i] = choice(knob);
    ++knob;
  }
  Schedule schedule = state_->host;
  std::vector<Step>& steps = schedule.device_steps = outline.priced->draft.steps;
  steps.insert(steps.begin(), map_step(loops));
  for (std::size_t i = 0; i < price.nests.size(); ++i) {
    for (Step& step : steps_for(price.nests[i].tilings.at(chosen[i]), *price.nests[i].nest))
      steps.push_back(std::move(step));
  }
  std::vector<std::string> groups = outline.priced->groups_to_prefetch();
  if (!groups.empty() && choice(own_items_knob) == 0) {
    groups.insert(groups.begin(), "prefetch");
    steps.push_back({std::move(groups), {}});
  }
  return schedule;
}

std::vector<Step> default_device_steps(const ir::Module& module, const ir::Function& function,
                                       std::optional<Mapping> mapping) {
  return DevicePlanner(module, function, {}, mapping).schedule({}).device_steps;
}

}  // namespace tensir::lower
