// Compares a back end with the interpreter on random programs.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "conformance/random/program.h"
#include "lower/schedule.h"
#include "lower/target.h"
#include "runtime/compiler.h"

namespace tensir::conformance {

struct Subject {
  enum class Scheduling : std::uint8_t { by_default, at_random, by_steps };
  RandomProgram program;
  std::uint64_t seed = 0;  // of the data, and of a random schedule
  const lower::Target* target = nullptr;
  Scheduling scheduling = Scheduling::by_default;
  std::vector<lower::Step> steps;  // for by_steps; those that are refused are left out
  const backends::Backend* backend = &backends::find_backend("cpu");
  std::vector<lower::DeviceStep> device_steps{};  // for by_steps
};

struct Comparison {
  enum class Kind : std::uint8_t { agrees, invalid_program, not_lowered, not_compiled, differs };
  Kind kind = Kind::agrees;
  std::string message;
  std::string mapping;  // the one that differs, on a back end that has several
  lower::Schedule schedule;
  std::int64_t entries = 0;  // that were written, over all trials
  std::int64_t undecided = 0;
};

lower::Schedule schedule_for(const Subject& subject, const ir::Module& module);

// One Comparison for each subject, with one run of the compiler for all.
std::vector<Comparison> compare(std::span<const Subject> subjects, const runtime::Compiler& compiler);

}  // namespace tensir::conformance
