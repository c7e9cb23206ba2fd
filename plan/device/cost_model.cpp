#include "plan/device/cost_model.h"

#include <bit>
#include <cmath>

#include "lower/loops/queries.h"

namespace tensir::plan {
namespace {

double trips_of(const Repeat& repeat) {
  return static_cast<double>(repeat.end) - static_cast<double>(repeat.begin);
}

// How often a warp runs a region that one item takes with this likelihood.
double share_of_warps(const Buffer& condition, double likelihood, std::int64_t slots) {
  return condition.varies ? 1 - std::pow(1 - likelihood, static_cast<double>(std::min(slots, gpu::warp)))
                          : likelihood;
}

}  // namespace

DeviceCostModel::DeviceCostModel(DeviceSketch given)
    : sketch(std::move(given)), loops_(sketch.loops()), plan_(plan_team(loops_)) {
  for_each_statement(sketch.program().body, [&](const Statement& statement) {
    if (const auto* nest = std::get_if<Nest>(&statement.node)) nests_[statement.id] = nest;
  });
}

bool DeviceCostModel::suits(std::int64_t items) const {
  if (items == 1) return true;
  if (loops_.mapping == Mapping::thread || !has_items(loops_.program)) return false;
  // Other counts would cut the blocks of an interleaved group.
  if (slots_are_fastest(loops_) && !std::has_single_bit(static_cast<std::uint64_t>(items))) return false;
  return plan_.storage.workspace_bytes == 0 && plan_.storage.scratch_bytes * items <= usable_scratch(loops_);
}

DevicePrice DeviceCostModel::price(std::int64_t items, int threads) const {
  constexpr double barrier_cycles = 60;
  constexpr double memory_latency = 600;
  constexpr double passes_over_temporaries = 8;  // counting the arguments that they push out of the caches
  constexpr double memory_bytes_per_cycle = 13;  // for one multiprocessor
  const std::int64_t slots = loops_.mapping == Mapping::thread && has_items(loops_.program) ? threads : items;
  DevicePrice price;
  double busy = 0;
  double latency = 0;
  std::vector<double> repeats{1};
  for (auto begin = plan_.phases.begin(); begin != plan_.phases.end();) {
    const auto end =
        std::find_if(begin + 1, plan_.phases.end(), [](const Phase& p) { return p.after_barrier; });
    double longest = 0;
    for (auto phase = begin; phase != end; ++phase) {
      if (phase->kind == Phase::Kind::end_of_loop) {
        repeats.pop_back();
      } else if (phase->kind == Phase::Kind::loop) {
        repeats.push_back(repeats.back() * trips_of(std::get<Repeat>(phase->statements[0]->node)));
      } else {
        const double warps =
            phase->spread ? gpu::multiprocessors * 16
                          : static_cast<double>(threads) / gpu::warp / static_cast<double>(end - begin);
        TeamShape team{slots, slots_are_fastest(loops_), phase->kind != Phase::Kind::tiles, phase->spread,
                       warps};
        for (const Repeat* repeat : phase->repeats) team.slots *= repeat->end - repeat->begin;
        const std::size_t first = price.nests.size();
        double runs = repeats.back();
        for (const Guard& guard : phase->guards)
          runs *= share_of_warps(loops_.program.buffers[guard.condition], guard.likelihood, slots);
        for (const Statement* statement : phase->statements) add_nests(*statement, team, runs, price);
        double own = repeats.back() * (barrier_cycles + (touches_argument(*phase) ? memory_latency : 0));
        for (std::size_t i = first; i < price.nests.size(); ++i) {
          busy += price.nests[i].repeats * price.nests[i].tilings[0].busy;
          own += price.nests[i].repeats * price.nests[i].tilings[0].latency;
        }
        longest = std::max(longest, own);
      }
    }
    latency += longest;
    begin = end;
  }
  latency /= static_cast<double>(resident_teams(loops_, plan_.storage.scratch_bytes * items));
  price.cycles = (std::max(busy, latency) + 0.3 * std::min(busy, latency)) / static_cast<double>(slots) +
                 passes_over_temporaries * bytes_beyond_the_chip() / memory_bytes_per_cycle;
  return price;
}

std::vector<std::string> DeviceCostModel::groups_to_prefetch() const {
  constexpr std::int64_t most_fetches = 256;  // for one item of one group
  const Program& program = loops_.program;
  std::vector<std::string> names;
  std::set<BufferId> seen;
  bool is_first = true;  // the first phase to read a group asks for it at once anyway
  for (const Phase& phase : plan_.phases) {
    for (const Touch& touch : phase.touches) {
      const Buffer& buffer = program.buffers[touch.buffer];
      const ir::GroupType* group = group_of(program, buffer);
      if (group == nullptr || buffer.item != none || !seen.insert(touch.buffer).second || is_first) continue;
      const Offsets& read = plan_.zeros.arguments[buffer.argument].read;
      if (!read || read->empty() || !phase.guards.empty()) continue;
      const std::int64_t span = read->back() - read->front() + 1;
      const std::int64_t fetches = group->layout == ir::GroupLayout::interleaved ? span : span / 8;
      if (fetches <= most_fetches && 8 * std::ssize(*read) >= 7 * span) names.push_back(buffer.name);
    }
    is_first = seen.empty();
  }
  return names;
}

void DeviceCostModel::add_nests(const Statement& statement, const TeamShape& team, double repeats,
                                DevicePrice& price) const {
  if (const auto found = nests_.find(statement.id); found != nests_.end()) {
    const NestZeros& zeros = plan_.zeros.nests.at(statement.id);
    if (zeros.demand.is_empty()) return;
    price.nests.push_back(
        {found->second, device_tilings(sketch.program(), *found->second, zeros, team), repeats});
  }
  if (const auto* repeat = std::get_if<Repeat>(&statement.node)) repeats *= trips_of(*repeat);
  const auto* branch = std::get_if<Branch>(&statement.node);
  for_each_body(statement, [&](const Statements& body) {
    double runs = repeats;
    if (branch != nullptr)
      runs *= share_of_warps(loops_.program.buffers[branch->condition],
                             &body == &branch->then_body ? branch->likelihood : 1 - branch->likelihood,
                             team.slots);
    for (const Statement& inner : body) add_nests(inner, team, runs, price);
  });
}

bool DeviceCostModel::touches_argument(const Phase& phase) const {
  return std::ranges::any_of(phase.touches, [&](const Touch& touch) {
    return !touch.writes && group_of(loops_.program, loops_.program.buffers[touch.buffer]) != nullptr;
  });
}

double DeviceCostModel::bytes_beyond_the_chip() const {
  constexpr std::int64_t in_registers = 256;
  std::int64_t local = 0;
  for (const BufferId id : plan_.locals) local += plan_.storage.places.at(id).array.bytes;
  return static_cast<double>(std::max<std::int64_t>(local - in_registers, 0)) +
         static_cast<double>(plan_.storage.workspace_bytes) / static_cast<double>(slot_count(loops_));
}

}  // namespace tensir::plan
