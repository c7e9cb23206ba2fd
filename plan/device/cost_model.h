// The cost model of a whole function on a GPU.
#pragma once

#include "lower/device/phases.h"
#include "plan/device/sketches.h"
#include "plan/device/tilings.h"

namespace tensir::plan {

struct PricedNest {
  const Nest* nest = nullptr;
  std::vector<DeviceTiling> tilings;
  double repeats = 1;
};

struct DevicePrice {
  std::vector<PricedNest> nests;
  double cycles = 0;  // of a multiprocessor, for one item
};

// A sketch, and what one item of it needs. It points into itself, and its prices into it.
class DeviceCostModel {
 public:
  explicit DeviceCostModel(DeviceSketch given);
  DeviceCostModel(const DeviceCostModel&) = delete;
  DeviceCostModel& operator=(const DeviceCostModel&) = delete;

  // Whether a team of so many items is worth a price.
  [[nodiscard]] bool suits(std::int64_t items) const;
  [[nodiscard]] DevicePrice price(std::int64_t items, int threads) const;

  // Those that a later phase reads nearly without gaps.
  [[nodiscard]] std::vector<std::string> groups_to_prefetch() const;

  const DeviceSketch sketch;

 private:
  struct PricedPhase {
    std::size_t first = 0;  // of its nests, in the price
    std::size_t end = 0;
    double wait = 0;  // cycles
  };
  using Stretch = std::vector<PricedPhase>;  // between two barriers

  std::vector<Stretch> add_phases(std::int64_t slots, int threads, DevicePrice& price) const;
  // With the tilings that are cheapest if a byte of code costs so many cycles.
  [[nodiscard]] double cycles_of_team(const DevicePrice& price, const std::vector<Stretch>& stretches,
                                      double byte_cycles, double resident) const;
  void add_nests(const Statement& statement, const TeamShape& team, double repeats, DevicePrice& price) const;
  [[nodiscard]] bool touches_argument(const Phase& phase) const;
  // Of one item's temporaries.
  [[nodiscard]] double bytes_beyond_the_chip() const;

  DeviceLoops loops_;
  TeamPlan plan_;
  std::map<StatementId, const Nest*> nests_;  // of the sketch, which still has the loops of one iteration
};

}  // namespace tensir::plan
