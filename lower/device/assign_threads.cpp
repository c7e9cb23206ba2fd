#include "lower/device/expand_phases.h"
#include "lower/loops/queries.h"

namespace tensir::lower {

void assign_threads(DeviceKernel& kernel, std::int64_t wave) {
  std::int64_t next = 0;
  bool spread = false;
  for_each_device_op(kernel.body, [&](DeviceOp& op) {
    if (std::holds_alternative<Barrier>(op.node)) next = 0, spread = false;
    auto* tasks = std::get_if<Tasks>(&op.node);
    if (tasks == nullptr) return;
    spread = spread || tasks->spread;
    // Serial phases have no barrier between them, so each item must keep its thread.
    tasks->first_thread = tasks->is_serial ? 0 : (spread ? next : next % kernel.threads);
    next += round_up(task_count(*tasks), wave);
  });
}

}  // namespace tensir::lower
