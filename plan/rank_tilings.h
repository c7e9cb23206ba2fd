// Prices the tilings of every nest of a sketch.
#pragma once

#include <map>

#include "plan/cost_model.h"
#include "plan/tiling.h"

namespace tensir::plan {

struct RankedTilings {
  std::vector<SimilarNests> sets;
  double cycles = 0;  // for one block of items
};

// For some nests, the loops that fusion needs as they are.
using Untiled = std::map<std::string, std::vector<std::string>>;

// What a function's sketches have found out about tiled nests, most of which they have in common.
struct KnownPrices {
  struct Code {
    Events events;
    double arithmetic = 0;
  };
  std::map<std::string, Code> code;
  std::map<std::string, double> fetched_lines;
};

RankedTilings rank_tilings(const ScheduleBuilder& builder, const Target& target, const Untiled& untiled,
                           KnownPrices& known);

}  // namespace tensir::plan
