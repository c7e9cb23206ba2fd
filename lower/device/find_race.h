// The race checker. It needs no device.
#pragma once

#include <optional>
#include <string>

#include "lower/device/device_form.h"

namespace tensir::lower {

// Runs the kernel's accesses with several team sizes. Describes the first two that it finds to one address,
// by two threads and one of them a write, that no barrier separates.
std::optional<std::string> find_race(const DeviceKernel& kernel);

}  // namespace tensir::lower
