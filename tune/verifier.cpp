#include "tune/verifier.h"

#include <fmt/format.h>

#include <algorithm>

#include "interp/judge.h"
#include "runtime/stopwatch.h"

namespace tensir::tune {

Verifier::Verifier(const ir::Function& function, interp::Trials trials)
    : function_(function), trials_(std::move(trials)) {}

Rejection Verifier::check(runtime::Worker& worker, const runtime::Binary& binary, bool on_integer_module) {
  using enum runtime::Placement;
  for (const runtime::Placement placement : {ends_at_guard, starts_at_guard, off_by_one_scalar}) {
    for (const interp::Trial& trial : trials_.trials) {
      if (trial.on_integer_module != on_integer_module) continue;
      // A kernel that is this much slower than another has hung, or may as well have.
      const double time_limit = longest_seconds_ == 0 ? 10 : 2 + 20 * longest_seconds_;
      ir::Call call = trial.call;
      const runtime::Stopwatch watch;
      const runtime::Outcome outcome = worker.run(binary, function_, call, placement, time_limit);
      const auto on_trial = [&](const std::string& text) {
        return fmt::format("on {}: {}", trial.name, text);
      };
      if (!ok(outcome)) return {std::string(runtime::name_of(outcome.kind)), on_trial(outcome.message)};
      longest_seconds_ = std::max(longest_seconds_, watch.seconds());

      const interp::Verdict verdict = interp::judge(function_, trial.expectation, call);
      if (verdict.passed()) continue;
      const std::string_view stray = runtime::name_of(runtime::Outcome::Kind::stray_access);
      return {std::string(verdict.wrong_values > 0 ? reason::wrong_result : stray),
              on_trial(verdict.message)};
    }
  }
  return {};
}

}  // namespace tensir::tune
