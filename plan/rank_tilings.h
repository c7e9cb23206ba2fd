// Prices the tilings of every nest of a sketch.
#pragma once

#include <map>

#include "plan/tiling.h"

namespace tensir::plan {

struct RankedTilings {
  std::vector<SimilarNests> sets;
  double cycles = 0;  // for one block of items
  std::int64_t workspace_bytes = 0;
};

// For some nests, the loops that fusion needs as they are.
using Untiled = std::map<std::string, std::vector<std::string>>;

RankedTilings rank_tilings(const ScheduleBuilder& builder, const Target& target, const Untiled& untiled = {});

}  // namespace tensir::plan
