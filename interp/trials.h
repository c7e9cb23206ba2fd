// Calls for a function: plain ones to run or time, and trials that expose a wrong implementation.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "interp/given.h"
#include "interp/interpret.h"
#include "interp/sample.h"

namespace tensir::interp {

// How many items the given groups hold, leaving out those that are only read through `at`. Throws an
// ir::Error if they differ.
std::optional<std::int64_t> given_items(const ir::Function& function, const Given& given);

// A call on the items 0 to items - 1, made without interpreting. Arguments that are not given get seeded
// random values, and a given group with too few items is repeated. Throws an ir::Error for an unknown name,
// a wrong shape, or an integer argument that indexes and is not given.
ir::Call plain_call(const ir::Function& function, const Given& given, std::int64_t items,
                    std::uint64_t seed = 1);

struct Trial {
  std::string name;  // for messages: "random data", "small integers", ...
  // If set, the trial needs a kernel made from Trials::integer_module.
  bool on_integer_module = false;
  // Whatever the function does not read holds poison: results that it overwrites, padding, gaps, idle lanes.
  ir::Call call;
  Expectation expectation;
  std::shared_ptr<Sample> sample;  // if set, it takes the place of the expectation
};

// By the trial's expectation or its sample.
Verdict judge(const ir::Function& function, const Trial& trial, const ir::Call& after);

struct Trials {
  std::vector<Trial> trials;  // those on the original module come first, and there is always one
  // A copy of the module with small integers for the constants and scaling literals, and the same zeros. Its
  // functions keep their names, but a changed literal changes a function's fingerprint. Null when the
  // original will do.
  std::shared_ptr<const ir::Module> integer_module;
};

struct TrialOptions {
  std::uint64_t seed = 1;
  // The longest range to run. With 0 it covers a whole block of any vector width, and part of two others.
  std::int64_t count = 0;
  bool replace_constants = true;         // if not, every trial runs on the original module
  bool special_values = false;           // adds a trial with NaNs, infinities and zeros
  bool extreme_values = true;            // and in it, numbers near the ends of the range
  std::optional<SampleEffort> sampling;  // for a function that is too large to interpret whole
};

// Throws as plain_call() and interpret() do.
Trials make_trials(const ir::Module& module, const ir::Function& function, const Given& given = {},
                   const TrialOptions& options = {});

}  // namespace tensir::interp
