#pragma once

#define SIMULATED(name) hip##name
#define hipLaunchKernel SIMULATED_LAUNCH
#include "blocks.h"

using hipDeviceProp_t = simulated::Properties;
