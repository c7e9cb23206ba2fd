// Prices the tilings of every nest of a draft.
#pragma once

#include <map>

#include "lower/plan/tiling.h"

namespace tensir::lower {

// Nests of one build. The tuner changes them together, since a change to one would be lost in the noise.
struct Family {
  struct Member {
    Nest nest;
    Tiling best;
  };
  std::vector<Member> members;
  std::vector<Tiling> alternatives;  // for all members at once, the cheapest first
  double cycles = 0;                 // with each member's best
};

struct PricedDraft {
  std::vector<Family> families;
  double cycles = 0;  // for one block of items
  std::int64_t workspace_bytes = 0;
};

// For some nests, the loops that fusion needs as they are.
using Untiled = std::map<std::string, std::vector<std::string>>;

PricedDraft price(const Draft& draft, const Target& target, const Untiled& untiled = {});

}  // namespace tensir::lower
