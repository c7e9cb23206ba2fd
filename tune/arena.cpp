#include "tune/arena.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "runtime/packages.h"
#include "runtime/stopwatch.h"
#include "tune/race.h"

namespace tensir::tune {
namespace {

constexpr double heat_seconds_per_kernel = 0.04;
// Who stays for the play-off, besides the default: the best two, and more that are close to the incumbent.
constexpr std::size_t min_finalists = 2;
constexpr std::size_t max_finalists = 4;
constexpr double rival_ratio = 1.05;

Rejection rejection_for(const runtime::Outcome& outcome) {
  return {std::string(runtime::name_of(outcome.kind)), "while it was timed: " + outcome.message};
}

// A slow spell ranks kernels differently, and can crown one that loses once it is over. So the kernel with
// the least time so far stays in the races.
Contender& record_holder(std::vector<Contender>& finalists) {
  return *std::ranges::min_element(finalists, {},
                                   [](const Contender& each) { return each.candidate.seconds; });
}

}  // namespace

Arena::Arena(const Builder& builder, Log& log, Verifier verifier, std::string default_id, ir::Call call,
             TimedShape shape)
    : builder_(builder),
      log_(log),
      verifier_(std::move(verifier)),
      default_id_(std::move(default_id)),
      items_(static_cast<double>(shape.window)),
      worker_([this] { return is_cancelled(); }) {
  worker_.set_batch(builder.function, std::move(call), shape.items, shape.window);
}

// A long call averages the noise itself.
int Arena::min_rounds() const {
  const double call = best_seconds_ * items_;
  return call > 0.25 ? 1 : (call == 0 || call > 0.02 ? 2 : 5);
}

double Arena::warming_up(std::size_t kernels) const {
  return static_cast<double>(kernels) * best_seconds_ * items_;
}

double Arena::shortest_heat(std::size_t kernels) const {
  return static_cast<double>(kernels) * (min_rounds() + 1) * best_seconds_ * items_;
}

void Arena::reject(Candidate candidate, Rejection rejection) {
  candidate.rejection = std::move(rejection);
  log_.add(candidate);
}

void Arena::verify_again(std::vector<Contender>& contenders) {
  // Not to be cancelled, since one of them is known to be wrong.
  const std::function<bool()> cancelled = std::exchange(cancelled_, {});
  std::erase_if(contenders, [&](const Contender& contender) {
    const Rejection rejection = verifier_.check(worker_, contender.binary);
    if (!rejection.reason.empty()) reject(contender.candidate, rejection);
    return !rejection.reason.empty();
  });
  cancelled_ = cancelled;
}

// Returns those that are yet to be timed. The others have their time from the log.
std::vector<Contender> Arena::verify(std::vector<Contender> contenders) {
  std::vector<Contender> untimed;
  for (Contender& contender : contenders) {
    Rejection rejection = contender.candidate.rejection;
    const runtime::Stopwatch watch;
    if (rejection.reason.empty()) rejection = verifier_.check(worker_, contender.binary);
    if (rejection.reason.empty()) verifying_seconds_ = watch.seconds();
    const bool was_cancelled = is_cancelled();
    while (refuted_references_ < verifier_.refuted_references()) {
      refuted_references_ = verifier_.refuted_references();
      verify_again(finalists_);
      verify_again(untimed);
    }
    if (was_cancelled) throw Cancelled{};
    if (!rejection.reason.empty()) {
      reject(contender.candidate, std::move(rejection));
    } else {
      (contender.candidate.cost > 0 ? finalists_ : untimed).push_back(std::move(contender));
    }
  }
  return untimed;
}

// Throws Unfit for an entrant that fails on the timed batch, which is larger than the trials.
runtime::Timings Arena::time(const std::vector<const Contender*>& entrants, double seconds,
                             std::optional<ir::ScalarType> peak) {
  const auto attempt = [&](std::vector<runtime::Binary> binaries, double length) {
    for (runtime::Binary& binary : binaries) binary.threads = builder_.settings.threads;
    const double time_limit = best_seconds_ == 0 ? 300 : 5 + 2 * length + 30 * shortest_heat(binaries.size());
    runtime::Timings timings = worker_.time(
        binaries,
        {.seconds = length, .min_rounds = min_rounds(), .wakes_threads = builder_.settings.threads > 1},
        time_limit, peak);
    if (!ok(timings.outcome) && is_cancelled()) throw Cancelled{};
    return timings;
  };
  std::vector<runtime::Binary> binaries;
  binaries.reserve(entrants.size());
  for (const Contender* entrant : entrants) binaries.push_back(entrant->binary);
  runtime::Timings timings = attempt(binaries, seconds);
  if (ok(timings.outcome)) return timings;
  if (ok(attempt({}, 0).outcome)) {
    for (const Contender* entrant : entrants) {
      const runtime::Outcome alone = attempt({entrant->binary}, heat_seconds_per_kernel).outcome;
      if (!ok(alone)) throw Unfit{entrant->candidate.id, rejection_for(alone)};
    }
  }
  throw ir::Error(fmt::format("cannot time @{}: {}", builder_.function.name, timings.outcome.message));
}

void Arena::race_against_incumbent(std::vector<Contender>& challengers) {
  const bool is_first = finalists_.empty();
  std::vector<Contender*> entrants;
  if (!is_first) entrants.push_back(&finalists_.front());
  if (!is_first && &record_holder(finalists_) != entrants[0]) entrants.push_back(&record_holder(finalists_));
  const std::size_t veterans = entrants.size();
  for (Contender& challenger : challengers) entrants.push_back(&challenger);
  const RaceResult result = race(entrants.size(), [&](const std::vector<std::size_t>& field) {
    std::vector<const Contender*> heat;
    heat.reserve(field.size());
    for (const std::size_t entrant : field) heat.push_back(entrants[entrant]);
    return time(heat, heat_seconds_per_kernel * static_cast<double>(heat.size())).kernels;
  });
  const double incumbent_cost = is_first ? 1 : entrants[0]->candidate.cost;
  for (std::size_t entrant = 0; entrant < entrants.size(); ++entrant) {
    Candidate& candidate = entrants[entrant]->candidate;
    const double seconds = result.seconds[entrant] / items_;
    candidate.seconds = entrant < veterans ? std::min(candidate.seconds, seconds) : seconds;
    if (entrant < veterans && (entrant == 0 || entrant != result.winner)) continue;
    candidate.cost = incumbent_cost * result.ratios[entrant];
    candidate.promoted = entrant == 0 || entrant == result.winner;
    log_.add(candidate);
  }
  best_seconds_ = result.seconds[result.winner] / items_;
  std::move(challengers.begin(), challengers.end(), std::back_inserter(finalists_));
  challengers.clear();
}

void Arena::remove(const Unfit& unfit, std::vector<Contender>& contenders) {
  const auto found = std::find_if(contenders.begin(), contenders.end(), [&](const Contender& contender) {
    return contender.candidate.id == unfit.id;
  });
  if (found == contenders.end()) return;
  reject(found->candidate, unfit.rejection);
  contenders.erase(found);
}

void Arena::choose_finalists() {
  const auto rank = [&](const Contender& contender) {
    return contender.candidate.id == log_.ledger().incumbent ? 0 : contender.candidate.cost;
  };
  std::sort(finalists_.begin(), finalists_.end(),
            [&](const Contender& a, const Contender& b) { return rank(a) < rank(b); });
  const Contender* holder = finalists_.empty() ? nullptr : &record_holder(finalists_);
  std::vector<Contender> kept;
  for (Contender& contender : finalists_) {
    const bool is_near =
        kept.size() < min_finalists ||
        (kept.size() < max_finalists && contender.candidate.cost < rival_ratio * kept[0].candidate.cost);
    if (is_near || &contender == holder || contender.candidate.id == default_id_)
      kept.push_back(std::move(contender));
  }
  finalists_ = std::move(kept);
  if (best_seconds_ == 0 && !finalists_.empty()) best_seconds_ = finalists_[0].candidate.seconds;
}

void Arena::assess(std::vector<Contender> contenders, const std::function<bool()>& cancelled) {
  // Nothing can be cancelled until there is a finalist, so with long calls the first goes ahead alone.
  while (verifier_.samples() && finalists_.empty() && contenders.size() > 1) {
    assess({contenders.front()}, cancelled);
    contenders.erase(contenders.begin());
  }
  // Using a library keeps the cache from dropping it during a long run.
  for (Contender& finalist : finalists_) {
    finalist.binary =
        runtime::build(callable_source(finalist.emitted), builder_.function,
                       runtime::with_packages(builder_.settings.compiler, finalist.emitted.packages));
  }
  // What the log holds is verified whatever the time, lest a short run return less than an earlier one.
  const auto untimed =
      std::stable_partition(contenders.begin(), contenders.end(),
                            [](const Contender& contender) { return contender.candidate.cost > 0; });
  verify({contenders.begin(), untimed});
  contenders.erase(contenders.begin(), untimed);
  choose_finalists();
  cancelled_ = cancelled;
  try {
    std::vector<Contender> challengers = verify(std::move(contenders));
    while (!challengers.empty()) {
      try {
        race_against_incumbent(challengers);
      } catch (const Unfit& unfit) {
        remove(unfit, challengers);
        remove(unfit, finalists_);
      }
    }
  } catch (const Cancelled&) {
    // Their libraries stay in the cache for a later run.
  }
  cancelled_ = {};
  choose_finalists();
}

PlayOff Arena::play_off(double seconds, ir::ScalarType peak) {
  std::vector<const Contender*> entrants;
  for (const Contender& finalist : finalists_) entrants.push_back(&finalist);
  runtime::Timings timings;
  try {
    timings = time(entrants, seconds, peak);
  } catch (const Unfit& unfit) {
    remove(unfit, finalists_);
    return play_off(seconds, peak);
  }
  PlayOff result{{}, timings.peak_flops};
  for (std::size_t index = 0; index < finalists_.size(); ++index) {
    result.standings.push_back({finalists_[index], timings.kernels[index].seconds / items_});
  }
  const auto score = [&](const Standing& standing) {
    return standing.seconds * (standing.contender.candidate.id == default_id_ ? winning_ratio : 1);
  };
  std::sort(result.standings.begin(), result.standings.end(),
            [&](const Standing& a, const Standing& b) { return score(a) < score(b); });
  return result;
}

bool Arena::passes_exact_trials(const Contender& contender) {
  const ir::Module* module = verifier_.integer_module();
  if (module == nullptr) return true;
  const Builder builder{*module, ir::find_function(*module, builder_.function.name), builder_.settings};
  Contender exact = builder.regenerate(contender.candidate);
  builder.compile(exact, builder.settings.compiler.time_limit);
  Rejection rejection = exact.candidate.rejection;
  // The kernel itself compiled, so the fault lies with the compiler's surroundings.
  if (rejection.reason == reason::compile_error) throw ir::Error(rejection.detail);
  if (rejection.reason.empty()) rejection = verifier_.check(worker_, exact.binary, true);
  if (rejection.reason.empty()) return true;
  remove({contender.candidate.id, std::move(rejection)}, finalists_);
  return false;
}

}  // namespace tensir::tune
