// The device parts that are worth trying for a function, as a space of numbered choices.
#pragma once

#include <optional>

#include "lower/device/device_form.h"
#include "lower/device/devices.h"
#include "plan/planner.h"

namespace tensir::plan {

// Like Planner. A sketch fixes the mapping, the items of a team, and what is fused and staged.
class DevicePlanner {
 public:
  // Its schedules have the host part of `host`. With a mapping, all of them use that one.
  DevicePlanner(const ir::Module& module, const ir::Function& function, Schedule host, const Device& device,
                std::optional<Mapping> mapping = std::nullopt);
  ~DevicePlanner();
  DevicePlanner(const DevicePlanner&) = delete;
  DevicePlanner& operator=(const DevicePlanner&) = delete;

  // In the order in which the cost model likes them, so Plan{} is the default.
  [[nodiscard]] int sketches();
  [[nodiscard]] std::vector<Knob> knobs(int sketch);
  // Always legal. Two plans may give the same schedule.
  [[nodiscard]] Schedule schedule(const Plan& plan);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// For Schedule::device_steps.
std::vector<DeviceStep> default_device_steps(const ir::Module& module, const ir::Function& function,
                                             const Device& device,
                                             std::optional<Mapping> mapping = std::nullopt);
// The schedule, with the default device part if it has none.
Schedule with_device_part(Schedule schedule, const ir::Module& module, const ir::Function& function,
                          const Device& device = default_device());
// Legal steps of every kind, with no regard for speed. For testing the lowering on small functions.
std::vector<DeviceStep> random_device_steps(const ir::Module& module, const ir::Function& function,
                                            std::uint64_t seed,
                                            std::optional<Mapping> mapping = std::nullopt);

}  // namespace tensir::plan
