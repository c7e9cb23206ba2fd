#include "lower/steps/steps.h"

#include "lower/steps/kinds.h"

namespace tensir::lower {

std::optional<std::string> why_illegal(const ScheduledLoops& loops, const Step& step) {
  return refusal_of(loops, step);
}

void apply_step(ScheduledLoops& loops, const Step& step) {
  std::visit([&](const auto& kind) { lower::apply(loops, kind); }, step.kind);
}

}  // namespace tensir::lower
