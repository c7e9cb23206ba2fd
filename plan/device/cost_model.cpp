#include "plan/device/cost_model.h"

#include <bit>
#include <cmath>

#include "lower/loops/queries.h"

namespace tensir::plan {
namespace {

double trips_of(const Repeat& repeat) {
  return static_cast<double>(repeat.end) - static_cast<double>(repeat.begin);
}

// How often a wave runs a region that one item takes with this likelihood.
double share_of_waves(const Buffer& condition, double likelihood, const TeamShape& team) {
  const auto items = static_cast<double>(std::min(team.slots, team.device->wave));
  return condition.varies ? 1 - std::pow(1 - likelihood, items) : likelihood;
}

// The tiling that is cheapest if a byte of code costs so many cycles.
auto cheaper_at(const PricedNest& priced, double byte_cycles) {
  return [&priced, byte_cycles](const DeviceTiling& a, const DeviceTiling& b) {
    return priced.repeats * (a.cycles - b.cycles) + byte_cycles * (a.code_bytes - b.code_bytes) < 0;
  };
}

// For each team. Code that is run from end to end, and does not fit, soon leaves nothing in the cache.
double cycles_to_fetch(const Device& device, double code_bytes) {
  constexpr double bytes_per_cycle = 4;
  const double excess = code_bytes / static_cast<double>(device.instruction_cache_bytes) - 1;
  return code_bytes / bytes_per_cycle * std::clamp(4 * excess, 0.0, 1.0);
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
  const std::int64_t bytes = plan_.storage.scratch_bytes * items;
  // While one team waits at a barrier, a second should have work.
  return plan_.storage.workspace_bytes == 0 && bytes <= usable_scratch(loops_) &&
         5 * scratch_taken(loops_, bytes) <= 2 * loops_.device->scratch_bytes;
}

DevicePrice DeviceCostModel::price(std::int64_t items, int threads) const {
  constexpr std::size_t most_tilings = 4;
  constexpr double passes_over_temporaries = 16;  // counting the arguments that they push out of the caches
  const std::int64_t slots = loops_.mapping == Mapping::thread && has_items(loops_.program) ? threads : items;
  DevicePrice price;
  const std::vector<Stretch> stretches = add_phases(slots, threads, price);
  const auto teams = static_cast<double>(resident_teams({{}, loops_.device, loops_.mapping, items, threads},
                                                        plan_.storage.scratch_bytes * items));
  // Shorter code has its price too, until all of it fits the instruction cache.
  double least = INFINITY;
  double chosen = 0;
  for (const double byte_cycles : {1.0 / 1024, 1.0 / 128, 1.0 / 32, 1.0 / 8, 1.0 / 2}) {
    const double cycles = cycles_of_team(price, stretches, byte_cycles, teams);
    if (cycles < least) least = cycles, chosen = byte_cycles;
  }
  for (PricedNest& priced : price.nests) {
    std::ranges::stable_sort(priced.tilings, cheaper_at(priced, chosen));
    priced.tilings.resize(std::min(priced.tilings.size(), most_tilings));
  }
  // Less scratch memory leaves room for more waves, and for more of L1.
  constexpr double cycles_of_a_scratch_byte = 1.0 / 16;
  price.cycles = least / static_cast<double>(slots) +
                 cycles_of_a_scratch_byte * static_cast<double>(plan_.storage.scratch_bytes) +
                 passes_over_temporaries * bytes_beyond_the_chip() / loops_.device->memory_bytes;
  return price;
}

std::vector<DeviceCostModel::Stretch> DeviceCostModel::add_phases(std::int64_t slots, int threads,
                                                                  DevicePrice& price) const {
  constexpr double barrier_cycles = 60;
  constexpr double memory_latency = 600;
  const Device& device = *loops_.device;
  std::vector<Stretch> stretches;
  std::vector<double> repeats{1};
  for (auto begin = plan_.phases.begin(); begin != plan_.phases.end();) {
    const auto end =
        std::find_if(begin + 1, plan_.phases.end(), [](const Phase& p) { return p.after_barrier; });
    Stretch& stretch = stretches.emplace_back();
    for (auto phase = begin; phase != end; ++phase) {
      if (phase->kind == Phase::Kind::end_of_loop) {
        repeats.pop_back();
      } else if (phase->kind == Phase::Kind::loop) {
        repeats.push_back(repeats.back() * trips_of(std::get<Repeat>(phase->statements[0]->node)));
      } else {
        const double waves =
            phase->spread ? static_cast<double>(device.multiprocessors * 16)
                          : static_cast<double>(threads) / static_cast<double>(device.wave * (end - begin));
        TeamShape team{&device,       slots, slots_are_fastest(loops_), phase->kind != Phase::Kind::tiles,
                       phase->spread, waves};
        double runs = repeats.back();
        for (const Guard& guard : phase->guards)
          runs *= share_of_waves(loops_.program.buffers[guard.condition], guard.likelihood, team);
        for (const Repeat* repeat : phase->repeats) team.slots *= repeat->end - repeat->begin;
        const std::size_t first = price.nests.size();
        for (const Statement* statement : phase->statements) add_nests(*statement, team, runs, price);
        stretch.push_back(
            {first, price.nests.size(),
             repeats.back() * (barrier_cycles + (touches_argument(*phase) ? memory_latency : 0))});
      }
    }
    begin = end;
  }
  return stretches;
}

double DeviceCostModel::cycles_of_team(const DevicePrice& price, const std::vector<Stretch>& stretches,
                                       double byte_cycles, double resident) const {
  double busy = 0;
  double latency = 0;
  double code_bytes = 0;
  for (const Stretch& stretch : stretches) {
    double longest = 0;
    for (const PricedPhase& phase : stretch) {
      double own = phase.wait;
      for (std::size_t i = phase.first; i < phase.end; ++i) {
        const PricedNest& priced = price.nests[i];
        const DeviceTiling& tiling =
            *std::ranges::min_element(priced.tilings, cheaper_at(priced, byte_cycles));
        busy += priced.repeats * tiling.busy;
        own += priced.repeats * tiling.latency;
        code_bytes += tiling.code_bytes;
      }
      longest = std::max(longest, own);
    }
    latency += longest;
  }
  latency /= resident;
  // With no barrier to keep them together, the waves of a team each fetch the code.
  const bool drifts = loops_.mapping == Mapping::thread && has_items(loops_.program);
  const auto fetches = static_cast<double>(drifts ? ceil_div(loops_.threads, loops_.device->wave) : 1);
  return std::max(busy, latency) + 0.3 * std::min(busy, latency) +
         fetches * cycles_to_fetch(*loops_.device, code_bytes);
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
      runs *= share_of_waves(loops_.program.buffers[branch->condition],
                             &body == &branch->then_body ? branch->likelihood : 1 - branch->likelihood, team);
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
