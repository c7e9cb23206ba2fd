// A schedule: the steps that turn a function's plain loops into fast ones. docs/schedules.md has the format.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ir/module.h"

namespace tensir::lower {

// One line of a schedule: a verb and its words.
struct Step {
  std::vector<std::string> words;
  ir::Span span;  // in Schedule::source, if that is set
};

struct Schedule {
  std::string function;
  std::string fingerprint;
  int vector_bytes = 0;     // the width that it was made for
  std::vector<Step> steps;  // the host part
  std::shared_ptr<const ir::Source> source;
  std::vector<Step> device_steps{};  // none stands for the default ones
};

// Covers the function's instructions and types, but not its comments or the values of constants.
std::string fingerprint_of(const ir::Module& module, const ir::Function& function);

// Throws an ir::Error if the schedule was made for another function.
void require_made_for(const Schedule& schedule, const ir::Module& module, const ir::Function& function);
// Throws an ir::Error that points to the step.
[[noreturn]] void report_refusal(const Schedule& schedule, const Step& step, const std::string& reason);

Schedule parse_schedule(ir::Source source);
std::string to_text(const Schedule& schedule);

}  // namespace tensir::lower
