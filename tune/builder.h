// From a schedule to a compiled candidate.
#pragma once

#include <functional>

#include "runtime/kernel.h"
#include "tune/records.h"
#include "tune/settings.h"

namespace tensir::tune {

struct BuiltCandidate {
  Candidate candidate;
  backends::Emitted emitted;
  runtime::Binary binary;
};

// Thread-safe. What goes wrong with one candidate becomes its rejection.
struct Builder {
  const ir::Module& module;
  const ir::Function& function;
  const Settings& settings;

  [[nodiscard]] BuiltCandidate generate(const plan::Plan& plan, const lower::Schedule& schedule) const;
  // From the text of a schedule, which may have been made for a module with other constants.
  [[nodiscard]] BuiltCandidate regenerate(const Candidate& candidate) const;
  // False if it was cancelled, which says nothing about the candidate.
  bool compile(BuiltCandidate& built, double time_limit, const std::function<bool()>& cancelled = {}) const;
};

}  // namespace tensir::tune
