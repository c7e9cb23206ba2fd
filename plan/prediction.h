// The cost model's figure for a whole schedule.
#pragma once

#include <map>

#include "lower/schedule.h"
#include "plan/cost_model.h"

namespace tensir::plan {

// How often each runs for one block of items, without the trips of shared loops.
std::map<StatementId, double> runs_of_statements(const Program& program);

struct Prediction {
  Events events;       // of one call, whose items come from L2
  double penalty = 1;  // the largest penalty_for_length()
};

// A block that the call does not fill costs as much as a full one.
Prediction predict(Program program, const Target& target, std::int64_t items);

}  // namespace tensir::plan
