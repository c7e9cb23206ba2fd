#include "backends/device/mappings.h"

#include "ir/overloaded.h"
#include "lower/device/find_race.h"
#include "lower/lower.h"
#include "lower/lower_for_device.h"
#include "plan/device/planner.h"

namespace tensir::backends {
namespace {

double flops_of(const lower::DeviceOps& ops) {
  double flops = 0;
  for (const lower::DeviceOp& op : ops) {
    flops += std::visit(Overloaded{[](const lower::Tasks& tasks) {
                                     return static_cast<double>(task_count(tasks)) *
                                            lower::executed_flops({.body = tasks.body});
                                   },
                                   [](const lower::Barrier&) { return 0.0; },
                                   [](const lower::UniformLoop& loop) {
                                     return static_cast<double>(loop.end - loop.begin) * flops_of(loop.body);
                                   },
                                   [](const lower::Launch& launch) { return flops_of(launch.body); }},
                        op.node);
  }
  return flops;
}

}  // namespace

lower::DeviceKernel race_free_kernel(const ir::Module& module, const ir::Function& function,
                                     lower::Schedule schedule, const lower::Device& device,
                                     const std::string& mapping) {
  if (mapping != "device") {
    schedule.device_steps = plan::default_device_steps(
        module, function, device, mapping == "thread" ? lower::Mapping::thread : lower::Mapping::team);
  }
  lower::DeviceKernel kernel = lower::lower_for_device(
      module, function, plan::with_device_part(std::move(schedule), module, function, device), device);
  if (const auto race = lower::find_race(kernel)) throw ir::Error("the device code has a race: " + *race);
  return kernel;
}

double executed_flops(const lower::DeviceKernel& kernel) {
  return flops_of(kernel.body) / static_cast<double>(std::max<std::int64_t>(kernel.block_items, 1));
}

}  // namespace tensir::backends
