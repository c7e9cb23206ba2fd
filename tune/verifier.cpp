#include "tune/verifier.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "runtime/stopwatch.h"

namespace tensir::tune {

Verifier::Verifier(const ir::Function& function, interp::Trials trials, int threads)
    : function_(function), trials_(std::move(trials)), threads_(threads) {}

int Verifier::refuted_references() const {
  int count = 0;
  for (const interp::Trial& trial : trials_.trials)
    count += trial.sample ? trial.sample->refuted_references() : 0;
  return count;
}

Rejection Verifier::run(runtime::Worker& worker, const runtime::Binary& binary, const interp::Trial& trial,
                        runtime::Placement placement) {
  // A kernel that is this much slower than another has hung, or may as well have.
  const double time_limit = longest_seconds_ > 0 ? 2 + 20 * longest_seconds_ : (samples() ? 300 : 10);
  ir::Call call = trial.call;
  const runtime::Stopwatch watch;
  const runtime::Outcome outcome = worker.run(binary, function_, call, placement, time_limit);
  const auto on_trial = [&](const std::string& text) {
    return fmt::format("on {}{}: {}", trial.name,
                       binary.threads > 1 ? fmt::format(" and {} threads", binary.threads) : "", text);
  };
  if (!ok(outcome)) return {std::string(runtime::name_of(outcome.kind)), on_trial(outcome.message)};
  longest_seconds_ = std::max(longest_seconds_, watch.seconds());

  const interp::Verdict verdict = interp::judge(function_, trial, call);
  if (verdict.passed()) return {};
  const std::string_view stray = runtime::name_of(runtime::Outcome::Kind::stray_access);
  return {std::string(verdict.wrong_values > 0 ? reason::wrong_result : stray), on_trial(verdict.message)};
}

Rejection Verifier::check(runtime::Worker& worker, runtime::Binary binary, bool on_integer_module) {
  using enum runtime::Placement;
  // The source has entries for one thread and for many, whichever it is tuned for.
  const std::array<std::pair<runtime::Placement, int>, 3> ways{
      {{ends_at_guard, 1}, {starts_at_guard, threads_}, {off_by_one_scalar, std::max(threads_, 2)}}};
  std::vector<std::pair<const interp::Trial*, std::size_t>> runs;  // with the way
  std::vector<const interp::Trial*> long_trials;
  for (const interp::Trial& trial : trials_.trials) {
    if (trial.on_integer_module != on_integer_module) continue;
    if (samples() && trial.call.count == trials_.trials.front().call.count) {
      long_trials.push_back(&trial);
    } else {
      for (std::size_t way = 0; way < ways.size(); ++way) runs.emplace_back(&trial, way);
    }
  }
  // Long calls take the trials and the ways side by side, and not each with each.
  for (std::size_t n = 0; !long_trials.empty() && n < std::max(long_trials.size(), ways.size()); ++n)
    runs.emplace_back(long_trials[n % long_trials.size()], n % ways.size());
  // In the order of the trials: the first is long, so the time limit that it sets is fair to all.
  std::ranges::sort(runs);

  for (const auto& [trial, way] : runs) {
    binary.threads = ways.at(way).second;
    Rejection rejection = run(worker, binary, *trial, ways.at(way).first);
    if (!rejection.reason.empty()) return rejection;
  }
  return {};
}

}  // namespace tensir::tune
