// The search for a function's fastest schedule. docs/tuning.md describes it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tune/bandwidth.h"
#include "tune/log.h"
#include "tune/merge.h"
#include "tune/settings.h"
#include "tune/timed_shape.h"

namespace tensir::tune {

// Times, flops and bytes are for one item.
struct Result {
  Context context;
  RunFacts facts;
  Records records;
  int resumed = 0;  // candidates of earlier runs
  double elapsed = 0;
  bool exhausted = false;           // every plan was tried
  std::vector<MergedShard> shards;  // of a merge
  bool is_merged = false;

  Candidate winner;
  std::string loops;
  // The times are from the final timing.
  double seconds = 0;
  double default_seconds = 0;  // 0 if the default schedule was rejected
  std::string default_id;
  double existing_seconds = 0;  // 0 if there is no existing schedule, or it was rejected
  std::string existing_id;

  std::string space;        // where the device part was tuned
  bool is_sampled = false;  // the interpreter computed only some entries of each result
  bool has_group = false;
  TimedShape timed;
  double useful_flops = 0;
  double compulsory_bytes = 0;
  ir::ScalarType peak_type = ir::ScalarType::f64;
  int cores = 1;          // that the threads have, and that the limits are for
  double peak_flops = 0;  // for each second
  Bandwidth bandwidth;
};

// The winner agrees with the interpreter, and is no slower than the existing schedule, or without one the
// default. The budget is overrun only to verify those two. Returns nothing if it is interrupted before that;
// else throws an ir::Error.
std::optional<Result> tune(const ir::Module& module, const ir::Function& function, const Settings& settings);

}  // namespace tensir::tune
