// Prices the tilings of every nest of a sketch.
#pragma once

#include <map>

#include "plan/tiling.h"

namespace tensir::plan {

struct RankedTilings {
  std::vector<SimilarNests> sets;
  double cycles = 0;  // for one block of items
};

// For some nests, the loops that fusion needs as they are.
using Untiled = std::map<std::string, std::vector<std::string>>;

// The other nests keep the tilings of `unfused`, if that is given.
RankedTilings rank_tilings(const ScheduleBuilder& builder, const Target& target, const Untiled& untiled = {},
                           const RankedTilings* unfused = nullptr);

}  // namespace tensir::plan
