// Runs one part of a schedule.
#pragma once

#include <algorithm>
#include <span>

#include "algebra/translate.h"
#include "lower/schedule.h"

namespace tensir::lower {

template <class AnyStep>
std::optional<algebra::Step> as_rewrite(const AnyStep& step) {
  return std::visit(
      []<class Kind>(const Kind& kind) -> std::optional<algebra::Step> {
        if constexpr (Rewrites<Kind>) return kind;
        return std::nullopt;
      },
      step.kind);
}

template <class AnyStep>
std::span<const AnyStep> first_steps(const std::vector<AnyStep>& steps, std::size_t count) {
  return std::span(steps).first(std::min(count, steps.size()));
}

// The function after the steps on the tensor algebra, which it takes off the front of `steps`. Like
// apply_steps, it throws an ir::Error that points to the first step that is not legal.
template <class AnyStep>
algebra::Program apply_rewrites(const ir::Module& module, const ir::Function& function,
                                const Schedule& schedule, std::span<const AnyStep>& steps) {
  require_made_for(schedule, module, function);
  algebra::Program program = algebra::translate(module, function);
  for (; !steps.empty(); steps = steps.subspan(1)) {
    const std::optional<algebra::Step> rewrite = as_rewrite(steps.front());
    if (!rewrite) break;
    if (const std::optional<std::string> reason = algebra::check(program, *rewrite))
      report_refusal(schedule, steps.front().span, to_text(steps.front()), *reason);
    algebra::apply(program, *rewrite);
  }
  return program;
}

template <class Loops, class AnyStep>
void apply_steps(Loops& loops, const Schedule& schedule, std::span<const AnyStep> steps) {
  for (const AnyStep& step : steps) {
    if (const std::optional<std::string> reason = why_illegal(loops, step))
      report_refusal(schedule, step.span, to_text(step), *reason);
    apply_step(loops, step);
  }
}

}  // namespace tensir::lower
