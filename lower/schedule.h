// A schedule: the steps that turn a function's plain loops into fast ones. docs/schedules.md has the format.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ir/module.h"
#include "lower/steps/step.h"

namespace tensir::lower {

struct Schedule {
  std::string function;
  std::string fingerprint;
  int vector_bytes = 0;     // the width that it was made for
  std::vector<Step> steps;  // the host part
  std::shared_ptr<const ir::Source> source;
  std::vector<DeviceStep> device_steps{};  // none stands for the default ones
};

// Covers the function's instructions and types, but not its comments or the values of constants.
std::string fingerprint_of(const ir::Module& module, const ir::Function& function);

// Throws an ir::Error if the schedule was made for another function.
void require_made_for(const Schedule& schedule, const ir::Module& module, const ir::Function& function);
// Throws an ir::Error that points to the step, or quotes it if it was not read from the schedule's source.
[[noreturn]] void report_refusal(const Schedule& schedule, ir::Span span, const std::string& step,
                                 const std::string& reason);

// Throws an ir::Error for a line that is misspelt. Whether a step is legal shows when it is applied.
Schedule parse_schedule(ir::Source source);
std::string to_text(const Schedule& schedule);
std::string to_text(const Step& step);
std::string to_text(const DeviceStep& step);

}  // namespace tensir::lower
