// The whole lowering for a device. lower_for_device.cpp lists its passes.
#pragma once

#include "lower/device/device_form.h"
#include "lower/device/devices.h"
#include "lower/schedule.h"

namespace tensir::lower {

// By the schedule's device part. Throws an ir::Error for a schedule of
// another function, and for a step that is refused. Thread-safe.
DeviceKernel lower_for_device(const ir::Module& module, const ir::Function& function,
                              const Schedule& schedule, const Device& device = default_device());

// The loop form as text, after the first `steps` steps of that part, or after all.
std::string device_loops_text(const ir::Module& module, const ir::Function& function,
                              const Schedule& schedule, std::size_t steps = SIZE_MAX);

}  // namespace tensir::lower
