// The device code that is emitted, and the variants of it that tensir's own runs can ask for.
#pragma once

#include <string>
#include <vector>

#include "lower/device/device_form.h"
#include "lower/device/devices.h"
#include "lower/schedule.h"

namespace tensir::backends {

// `host` is the vector code, and `device` the schedule's device part. `thread` and `team` are the default
// device parts with those mappings.
inline const std::vector<std::string> mapping_names{"host", "device", "thread", "team"};

using KernelVariant = std::variant<lower::Kernel, lower::DeviceKernel>;

// For any mapping but `host`. Throws an ir::Error if the race checker objects.
lower::DeviceKernel race_free_kernel(const ir::Module& module, const ir::Function& function,
                                     lower::Schedule schedule, const lower::Device& device,
                                     const std::string& mapping = "device");

// For one item.
double executed_flops(const lower::DeviceKernel& kernel);

}  // namespace tensir::backends
