#include "lower/lower_for_device.h"

#include "lower/apply_steps.h"
#include "lower/device/expand_phases.h"
#include "lower/loops/build_loops.h"
#include "lower/loops/queries.h"
#include "lower/print_loops.h"

namespace tensir::lower {
namespace {

DeviceLoops scheduled_device_loops(const ir::Module& module, const ir::Function& function,
                                   const Schedule& schedule, std::size_t count) {
  std::span<const DeviceStep> left = first_steps(schedule.device_steps, count);
  DeviceLoops loops{{build_loops(apply_rewrites(module, function, schedule, left), ItemsRun::side_by_side)}};
  apply_steps(loops, schedule, left);
  return loops;
}

// An outlined launch holds its captures in registers, of which the tasks leave only so many.
bool runs_short_of_registers(const DeviceKernel& kernel) {
  constexpr int spare_registers = 26;
  bool is_short = false;
  for_each_device_op(kernel.body, [&](const DeviceOp& op) {
    const auto* launch = std::get_if<Launch>(&op.node);
    if (launch == nullptr || !launch->is_outlined) return;
    int registers = 0;
    for (const Var capture : launch->captures) {
      const auto position = static_cast<std::size_t>((capture - given::argument(0)) / 2);
      const auto* scalar = position < kernel.parameters.size()
                               ? std::get_if<ir::ScalarType>(&kernel.parameters[position].type)
                               : nullptr;
      registers += scalar != nullptr && ir::size_of(*scalar) <= 4 ? 1 : 2;
    }
    is_short = is_short || registers > spare_registers;
  });
  return is_short;
}

}  // namespace

DeviceKernel lower_for_device(const ir::Module& module, const ir::Function& function,
                              const Schedule& schedule, const Device& device) {
  DeviceLoops loops = scheduled_device_loops(module, function, schedule, SIZE_MAX);
  loops.device = &device;
  const TeamPlan plan = plan_team(loops);
  DeviceKernel kernel = expand_phases(loops, plan);
  kernel.resident_teams = static_cast<int>(resident_teams(loops, kernel.scratch_bytes));
  assign_threads(kernel, device.wave);
  // Last, since the number of teams follows from the threads, and the captures from the finished bodies.
  outline_launches(kernel);
  constexpr std::int64_t most_registers_of_thread = 256;
  if (runs_short_of_registers(kernel))
    kernel.resident_teams = static_cast<int>(std::min<std::int64_t>(
        kernel.resident_teams,
        std::max<std::int64_t>(
            device.registers / (round_up(loops.threads, device.wave) * most_registers_of_thread), 1)));
  kernel.concurrent_teams = device.multiprocessors * kernel.resident_teams;
  return kernel;
}

std::string device_loops_text(const ir::Module& module, const ir::Function& function,
                              const Schedule& schedule, std::size_t steps) {
  return print_loops(scheduled_device_loops(module, function, schedule, steps).program);
}

}  // namespace tensir::lower
