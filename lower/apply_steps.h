// Runs one part of a schedule.
#pragma once

#include <algorithm>
#include <span>

#include "lower/schedule.h"

namespace tensir::lower {

// The first `count` steps. Throws an ir::Error that points to the first that is not legal.
template <class Loops, class AnyStep>
void apply_steps(Loops& loops, const Schedule& schedule, const std::vector<AnyStep>& steps,
                 std::size_t count) {
  for (const AnyStep& step : std::span(steps).first(std::min(count, steps.size()))) {
    if (const std::optional<std::string> reason = why_illegal(loops, step))
      report_refusal(schedule, step.span, to_text(step), *reason);
    apply_step(loops, step);
  }
}

}  // namespace tensir::lower
