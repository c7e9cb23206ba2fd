// A core that runs out of order, with all data in L1.
#pragma once

#include "lower/target.h"
#include "lower/vector/vector_form.h"
#include "plan/namespace.h"

namespace tensir::plan {

// As limited by the core's width, its ports and the latencies that its window does not hide.
double pipeline_cycles(const Block& block, const Target& target);

// Scattered lanes, and partial vectors without masks, move in pieces.
double memory_operations(const Lanes& lanes, ValueType type, const Target& target);

}  // namespace tensir::plan
