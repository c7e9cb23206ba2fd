// Prices the tilings of every nest of a sketch.
#pragma once

#include <map>

#include "plan/tiling.h"

namespace tensir::plan {

// Nests of one signature. The tuner changes them together, since a change to one would be lost in the noise.
struct SimilarNests {
  struct Member {
    Nest nest;
    Tiling best;
  };
  std::vector<Member> members;
  std::vector<Tiling> alternatives;  // for all members at once, the cheapest first
  double cycles = 0;                 // with each member's best
};

struct RankedTilings {
  std::vector<SimilarNests> sets;
  double cycles = 0;  // for one block of items
  std::int64_t workspace_bytes = 0;
};

// For some nests, the loops that fusion needs as they are.
using Untiled = std::map<std::string, std::vector<std::string>>;

RankedTilings rank_tilings(const ScheduleBuilder& builder, const Target& target, const Untiled& untiled = {});

}  // namespace tensir::plan
