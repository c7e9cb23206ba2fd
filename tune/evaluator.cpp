#include "tune/evaluator.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "runtime/packages.h"
#include "runtime/stopwatch.h"
#include "tune/race.h"

namespace tensir::tune {
namespace {

constexpr double measuring_seconds_per_kernel = 0.04;
// Who stays for the final timing, besides the baselines: the best two, and more that are close to the
// incumbent.
constexpr std::size_t min_finalists = 2;
constexpr std::size_t max_finalists = 4;
constexpr double close_ratio = 1.05;
// Noise must not replace a schedule that a user keeps, so that takes a wider margin than winning_ratio.
constexpr double replacing_ratio = 0.99;

Rejection rejection_for(const runtime::Outcome& outcome) {
  return {std::string(runtime::name_of(outcome.kind)), "while it was timed: " + outcome.message};
}

// A slow spell ranks kernels differently, and can favour one that loses once it is over. So the kernel with
// the least time so far stays in the races.
BuiltCandidate& fastest_so_far(std::vector<BuiltCandidate>& finalists) {
  return *std::ranges::min_element(finalists, {},
                                   [](const BuiltCandidate& each) { return each.candidate.seconds; });
}

}  // namespace

Evaluator::Evaluator(const Builder& builder, Log& log, Verifier verifier, Baselines baselines, ir::Call call,
                     TimedShape shape)
    : builder_(builder),
      log_(log),
      verifier_(std::move(verifier)),
      baselines_(std::move(baselines)),
      items_(static_cast<double>(shape.window)),
      worker_([this] { return is_cancelled(); }) {
  worker_.set_batch(builder.function, std::move(call), shape.items, shape.window);
}

// A long call averages the noise itself.
int Evaluator::min_rounds() const {
  const double call = best_seconds_ * items_;
  return call > 0.25 ? 1 : (call == 0 || call > 0.02 ? 2 : 5);
}

double Evaluator::warming_up(std::size_t kernels) const {
  return static_cast<double>(kernels) * best_seconds_ * items_;
}

double Evaluator::shortest_measurement(std::size_t kernels) const {
  return static_cast<double>(kernels) * (min_rounds() + 1) * best_seconds_ * items_;
}

void Evaluator::reject(Candidate candidate, Rejection rejection) {
  candidate.rejection = std::move(rejection);
  log_.add(candidate);
}

void Evaluator::verify_again(std::vector<BuiltCandidate>& candidates) {
  // Not to be cancelled, since one of them is known to be wrong.
  const std::function<bool()> cancelled = std::exchange(cancelled_, {});
  std::erase_if(candidates, [&](const BuiltCandidate& built) {
    const Rejection rejection = verifier_.check(worker_, built.binary);
    if (!rejection.reason.empty()) reject(built.candidate, rejection);
    return !rejection.reason.empty();
  });
  cancelled_ = cancelled;
}

// Returns those that are yet to be timed. The others have their time from the log.
std::vector<BuiltCandidate> Evaluator::verify(std::vector<BuiltCandidate> candidates) {
  std::vector<BuiltCandidate> untimed;
  for (BuiltCandidate& built : candidates) {
    Rejection rejection = built.candidate.rejection;
    const runtime::Stopwatch watch;
    if (rejection.reason.empty()) rejection = verifier_.check(worker_, built.binary);
    if (rejection.reason.empty()) verifying_seconds_ = watch.seconds();
    const bool was_cancelled = is_cancelled();
    while (refuted_references_ < verifier_.refuted_references()) {
      refuted_references_ = verifier_.refuted_references();
      verify_again(finalists_);
      verify_again(untimed);
    }
    if (was_cancelled) throw Cancelled{};
    if (!rejection.reason.empty()) {
      reject(built.candidate, std::move(rejection));
    } else {
      (built.candidate.cost > 0 ? finalists_ : untimed).push_back(std::move(built));
    }
  }
  return untimed;
}

// Throws TimingFailure for a kernel that fails on the timed batch, which is larger than the trials.
runtime::Timings Evaluator::time(const std::vector<const BuiltCandidate*>& kernels, double seconds,
                                 std::optional<ir::ScalarType> peak) {
  const auto attempt = [&](std::vector<runtime::Binary> binaries, double length) {
    for (runtime::Binary& binary : binaries) binary.threads = builder_.settings.threads;
    const double time_limit =
        best_seconds_ == 0 ? 300 : 5 + 2 * length + 30 * shortest_measurement(binaries.size());
    runtime::Timings timings = worker_.time(
        binaries,
        {.seconds = length, .min_rounds = min_rounds(), .wakes_threads = builder_.settings.threads > 1},
        time_limit, peak);
    if (!ok(timings.outcome) && is_cancelled()) throw Cancelled{};
    return timings;
  };
  std::vector<runtime::Binary> binaries;
  binaries.reserve(kernels.size());
  for (const BuiltCandidate* kernel : kernels) binaries.push_back(kernel->binary);
  runtime::Timings timings = attempt(binaries, seconds);
  if (ok(timings.outcome)) return timings;
  if (ok(attempt({}, 0).outcome)) {
    for (const BuiltCandidate* kernel : kernels) {
      const runtime::Outcome alone = attempt({kernel->binary}, measuring_seconds_per_kernel).outcome;
      if (!ok(alone)) throw TimingFailure{kernel->candidate.id, rejection_for(alone)};
    }
  }
  throw ir::Error(fmt::format("cannot time @{}: {}", builder_.function.name, timings.outcome.message));
}

void Evaluator::race_against_incumbent(std::vector<BuiltCandidate>& challengers) {
  const bool is_first = finalists_.empty();
  std::vector<BuiltCandidate*> kernels;
  if (!is_first) kernels.push_back(&finalists_.front());
  if (!is_first && &fastest_so_far(finalists_) != kernels[0]) kernels.push_back(&fastest_so_far(finalists_));
  const std::size_t timed_before = kernels.size();
  for (BuiltCandidate& challenger : challengers) kernels.push_back(&challenger);
  const RaceResult result = race(kernels.size(), [&](const std::vector<std::size_t>& remaining) {
    std::vector<const BuiltCandidate*> measurement;
    measurement.reserve(remaining.size());
    for (const std::size_t kernel : remaining) measurement.push_back(kernels[kernel]);
    return time(measurement, measuring_seconds_per_kernel * static_cast<double>(measurement.size())).kernels;
  });
  const double incumbent_cost = is_first ? 1 : kernels[0]->candidate.cost;
  for (std::size_t kernel = 0; kernel < kernels.size(); ++kernel) {
    Candidate& candidate = kernels[kernel]->candidate;
    const double seconds = result.seconds[kernel] / items_;
    candidate.seconds = kernel < timed_before ? std::min(candidate.seconds, seconds) : seconds;
    if (kernel < timed_before && (kernel == 0 || kernel != result.winner)) continue;
    candidate.cost = incumbent_cost * result.ratios[kernel];
    candidate.promoted = kernel == 0 || kernel == result.winner;
    log_.add(candidate);
  }
  best_seconds_ = result.seconds[result.winner] / items_;
  std::move(challengers.begin(), challengers.end(), std::back_inserter(finalists_));
  challengers.clear();
}

void Evaluator::remove(const TimingFailure& failure, std::vector<BuiltCandidate>& candidates) {
  const auto found = std::find_if(candidates.begin(), candidates.end(), [&](const BuiltCandidate& built) {
    return built.candidate.id == failure.id;
  });
  if (found == candidates.end()) return;
  reject(found->candidate, failure.rejection);
  candidates.erase(found);
}

void Evaluator::choose_finalists() {
  const auto rank = [&](const BuiltCandidate& built) {
    return built.candidate.id == log_.records().incumbent ? 0 : built.candidate.cost;
  };
  std::sort(finalists_.begin(), finalists_.end(),
            [&](const BuiltCandidate& a, const BuiltCandidate& b) { return rank(a) < rank(b); });
  const BuiltCandidate* fastest = finalists_.empty() ? nullptr : &fastest_so_far(finalists_);
  std::vector<BuiltCandidate> kept;
  for (BuiltCandidate& built : finalists_) {
    const bool is_near =
        kept.size() < min_finalists ||
        (kept.size() < max_finalists && built.candidate.cost < close_ratio * kept[0].candidate.cost);
    const std::string& id = built.candidate.id;
    if (is_near || &built == fastest || id == baselines_.default_id || id == baselines_.existing_id ||
        baselines_.shards_winners.contains(id)) {
      kept.push_back(std::move(built));
    }
  }
  finalists_ = std::move(kept);
  if (best_seconds_ == 0 && !finalists_.empty()) best_seconds_ = finalists_[0].candidate.seconds;
}

void Evaluator::evaluate(std::vector<BuiltCandidate> candidates, const std::function<bool()>& cancelled) {
  // Nothing can be cancelled until there is a finalist, so with long calls the first goes ahead alone.
  while (verifier_.samples() && finalists_.empty() && candidates.size() > 1) {
    evaluate({candidates.front()}, cancelled);
    candidates.erase(candidates.begin());
  }
  // Using a library keeps the cache from dropping it during a long run.
  for (BuiltCandidate& finalist : finalists_) {
    finalist.binary =
        runtime::build(callable_source(finalist.emitted), builder_.function,
                       runtime::with_packages(builder_.settings.compiler, finalist.emitted.packages));
  }
  // What the log holds is verified whatever the time, lest a short run return less than an earlier one.
  const auto untimed =
      std::stable_partition(candidates.begin(), candidates.end(),
                            [](const BuiltCandidate& built) { return built.candidate.cost > 0; });
  verify({candidates.begin(), untimed});
  candidates.erase(candidates.begin(), untimed);
  choose_finalists();
  cancelled_ = cancelled;
  try {
    std::vector<BuiltCandidate> challengers = verify(std::move(candidates));
    while (!challengers.empty()) {
      try {
        race_against_incumbent(challengers);
      } catch (const TimingFailure& failure) {
        remove(failure, challengers);
        remove(failure, finalists_);
      }
    }
  } catch (const Cancelled&) {
    // Their libraries stay in the cache for a later run.
  }
  cancelled_ = {};
  choose_finalists();
}

FinalTimings Evaluator::time_finalists(double seconds, ir::ScalarType peak) {
  std::vector<const BuiltCandidate*> kernels;
  for (const BuiltCandidate& finalist : finalists_) kernels.push_back(&finalist);
  runtime::Timings timings;
  try {
    timings = time(kernels, seconds, peak);
  } catch (const TimingFailure& failure) {
    remove(failure, finalists_);
    return time_finalists(seconds, peak);
  }
  const auto existing = std::ranges::find(finalists_, baselines_.existing_id,
                                          [](const BuiltCandidate& built) { return built.candidate.id; });
  // Those that the existing schedule holds off come after it.
  const auto rank = [&](std::size_t index) {
    const runtime::Timing& timing = timings.kernels[index];
    const double score =
        timing.seconds * (finalists_[index].candidate.id == baselines_.default_id ? winning_ratio : 1);
    if (existing == finalists_.end()) return std::pair(false, score);
    const runtime::Timing& held = timings.kernels[existing - finalists_.begin()];
    if (&timing == &held) return std::pair(true, 0.0);
    return std::pair(std::max(timing.seconds / held.seconds, paired_ratio(timing, held)) >= replacing_ratio,
                     score);
  };
  std::vector<std::size_t> order(finalists_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, rank);
  FinalTimings result{{}, timings.peak_flops};
  for (const std::size_t index : order)
    result.ranking.push_back({finalists_[index], timings.kernels[index].seconds / items_});
  return result;
}

bool Evaluator::passes_exact_trials(const BuiltCandidate& built) {
  const ir::Module* module = verifier_.integer_module();
  if (module == nullptr) return true;
  const Builder builder{*module, ir::find_function(*module, builder_.function.name), builder_.settings};
  BuiltCandidate exact = builder.regenerate(built.candidate);
  builder.compile(exact, builder.settings.compiler.time_limit);
  Rejection rejection = exact.candidate.rejection;
  // The kernel itself compiled, so the fault lies with the compiler's surroundings.
  if (rejection.reason == reason::compile_error) throw ir::Error(rejection.detail);
  if (rejection.reason.empty()) rejection = verifier_.check(worker_, exact.binary, true);
  if (rejection.reason.empty()) return true;
  remove({built.candidate.id, std::move(rejection)}, finalists_);
  return false;
}

}  // namespace tensir::tune
