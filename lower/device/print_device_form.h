#pragma once

#include <string>

#include "lower/device/device_form.h"

namespace tensir::lower {

// The temporaries, launches, tasks and barriers, without the tasks' bodies.
std::string print_device_form(const DeviceKernel& kernel);

}  // namespace tensir::lower
