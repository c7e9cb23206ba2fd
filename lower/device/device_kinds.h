// The checks and applies of the steps that only a device has, as in lower/steps/kinds.h.
#pragma once

#include "lower/device/device_loops.h"
#include "lower/steps/kinds.h"

namespace tensir::lower {

void check(const DeviceLoops& loops, const step::Map& step);
void apply(DeviceLoops& loops, const step::Map& step);
void check(const DeviceLoops& loops, const step::Overlap& step);
void apply(DeviceLoops& loops, const step::Overlap& step);
void check(const DeviceLoops& loops, const step::PrefetchOwnItems& step);
void apply(DeviceLoops& loops, const step::PrefetchOwnItems& step);
void check(const DeviceLoops& loops, const step::Spread& step);
void apply(DeviceLoops& loops, const step::Spread& step);
void check(const DeviceLoops& loops, const step::Stage& step);
void apply(DeviceLoops& loops, const step::Stage& step);
// Stricter than on the host.
void check(const DeviceLoops& loops, const step::Interchange& step);

}  // namespace tensir::lower
