#pragma once

#define SIMULATED(name) cuda##name
#define cudaLaunchKernel SIMULATED_LAUNCH
#include "blocks.h"

using cudaDeviceProp = simulated::Properties;
