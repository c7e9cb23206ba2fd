#include "tune/tuner.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "lower/lower.h"
#include "runtime/cache.h"
#include "runtime/device/limits.h"
#include "runtime/host.h"
#include "runtime/packages.h"
#include "runtime/process.h"
#include "runtime/stopwatch.h"
#include "tune/evaluator.h"
#include "tune/interpreter_work.h"
#include "tune/round.h"

namespace tensir::tune {
namespace {

// When so many in a row are rejected and none accepted, the fault is not in the schedules.
constexpr std::size_t hopeless_rejections = 6;

// The default kernel's source reflects the constants and the lowering, which the fingerprint does not.
Context context_of(const Builder& builder, const Candidate& first, std::int64_t items) {
  const Settings& settings = builder.settings;
  std::string program = lower::fingerprint_of(builder.module, builder.function) + first.id;
  for (const auto& [name, tensor] : settings.given) {
    program +=
        name + runtime::digest({reinterpret_cast<const char*>(tensor.bytes.data()), tensor.bytes.size()});
  }
  std::vector<std::string> libraries;
  for (const lower::Library library : settings.backend.libraries.allowed)
    libraries.emplace_back(lower::traits_of(library).name);
  return {.function = builder.function.name,
          .program = runtime::digest(program),
          .target = std::string(settings.target.name),
          .cpu = runtime::cpu_name(),
          .cpu_features = runtime::digest(runtime::cpu_features()),
          .compiler = runtime::describe(runtime::with_packages(settings.compiler, settings.backend.packages)),
          .items = items,
          .threads = settings.threads,
          .libraries = std::move(libraries)};
}

// The median, without the few milliseconds of those that came from the cache; 0 if there is none.
double typical_build_seconds(const Records& records) {
  std::vector<double> seconds;
  for (const Candidate& candidate : records.candidates) {
    if (!is_rejected(candidate)) seconds.push_back(candidate.build_seconds);
  }
  if (seconds.empty()) return 0;
  std::sort(seconds.begin(), seconds.end());
  const auto compiled = std::lower_bound(seconds.begin(), seconds.end(), seconds.back() / 6);
  return compiled[(seconds.end() - compiled) / 2];
}

class Tuner {
 public:
  Tuner(const ir::Module& module, const ir::Function& function, const Settings& settings)
      : settings_(settings), builder_{module, function, settings} {}

  std::optional<Result> run() {
    report("preparing");
    if (!start()) return {};
    while (!settings_.merged && search_round()) {
    }
    return finish();
  }

 private:
  [[nodiscard]] const Records& records() const { return log_->records(); }

  void report(const char* activity) const {
    Progress progress{activity};
    if (log_) {
      const std::vector<Candidate>& candidates = records().candidates;
      progress.tried = static_cast<int>(candidates.size());
      progress.rejected = static_cast<int>(std::count_if(candidates.begin(), candidates.end(), is_rejected));
    }
    if (evaluator_ && !evaluator_->finalists().empty()) {
      const Candidate* first = find_candidate(records(), result_.default_id);
      progress.best_seconds = evaluator_->best_seconds();
      if (first != nullptr && !is_rejected(*first))
        progress.speedup = first->cost / evaluator_->finalists()[0].candidate.cost;
    }
    settings_.on_progress(progress);
  }

  // The baselines, the log's best and the shards' finalists, once each: what the run must not return without.
  [[nodiscard]] std::vector<BuiltCandidate> required_candidates(
      std::vector<BuiltCandidate> baselines, std::vector<BuiltCandidate> shards_finalists) const {
    std::vector<BuiltCandidate> required;
    for (BuiltCandidate& baseline : baselines) {
      const Candidate* logged = find_candidate(records(), baseline.candidate.id);
      if (logged != nullptr && !is_rejected(*logged)) baseline.candidate = *logged;
      // A wrong result, as from a race, need not show again. Other rejections may have been the machine's
      // fault.
      if (logged == nullptr || logged->rejection.reason != reason::wrong_result)
        required.push_back(std::move(baseline));
    }
    const Candidate* best = best_candidate(records());
    // The least cost of all shards is the luckiest, and would skew those of the finalists that raced it.
    if (best != nullptr && !is_baseline(*best) && (!settings_.merged || best->id == records().incumbent))
      required.push_back(builder_.regenerate(*best));
    std::set<std::string> ids;
    for (const BuiltCandidate& built : required) ids.insert(built.candidate.id);
    for (BuiltCandidate& finalist : shards_finalists) {
      if (ids.insert(finalist.candidate.id).second) required.push_back(std::move(finalist));
    }
    return required;
  }

  [[nodiscard]] bool is_baseline(const Candidate& candidate) const {
    return candidate.id == result_.default_id || candidate.id == result_.existing_id;
  }

  // The default, and then the existing schedule if that gives another kernel.
  std::vector<BuiltCandidate> generate_baselines() {
    std::vector<BuiltCandidate> baselines{builder_.generate({}, plans_.schedule({}))};
    if (is_rejected(baselines[0].candidate)) throw ir::Error(baselines[0].candidate.rejection.detail);
    result_.default_id = baselines[0].candidate.id;
    if (settings_.existing) {
      BuiltCandidate existing = builder_.generate({.sketch = no_sketch}, *settings_.existing);
      result_.existing_id = existing.candidate.id;
      if (result_.existing_id != result_.default_id) baselines.push_back(std::move(existing));
    }
    return baselines;
  }

  // Checks the input, and gets the first round built while the interpreter runs. False if interrupted.
  bool start() {
    const ir::Module& module = builder_.module;
    const ir::Function& function = builder_.function;
    find_strategy(settings_.strategy);
    interp::TrialOptions trial_options = affordable_trials(module, function, settings_.budget);
    trial_options.seed = settings_.seed;
    result_.is_sampled = trial_options.sampling.has_value();
    result_.cores = std::min(settings_.threads, runtime::available_cores());
    result_.has_group = ir::has_group(function);
    const std::int64_t items = result_.has_group ? settings_.items : 1;
    result_.timed = timed_shape(function, items, settings_.threads);
    if (settings_.kept_host_part) result_.timed.window = result_.timed.items;
    const std::int64_t distinct_items =
        std::max(trial_options.count > 0 ? trial_options.count : plan::default_items,
                 interp::given_items(function, settings_.given).value_or(0));
    ir::Call call = interp::plain_call(function, settings_.given,
                                       std::min(result_.timed.items, distinct_items), settings_.seed);
    std::future<interp::Trials> trials = std::async(std::launch::async, [&] {
      try {
        return interp::make_trials(module, function, settings_.given, trial_options);
      } catch (...) {
        program_faults_ = true;
        throw;
      }
    });

    plans_ = plans_for(builder_, items);
    std::vector<BuiltCandidate> baselines = generate_baselines();
    result_.context = context_of(builder_, baselines[0].candidate, items);
    result_.facts = {settings_.strategy, settings_.seed, settings_.budget, settings_.share};
    log_.emplace(settings_.log, result_.context, result_.facts);
    result_.resumed = static_cast<int>(records().candidates.size());

    Merge merge;
    if (settings_.merged) merge = merge_logs(builder_, result_.context, *settings_.merged, *log_);
    result_.is_merged = settings_.merged.has_value();
    result_.shards = std::move(merge.shards);
    Baselines kept{result_.default_id, result_.existing_id};
    for (const MergedShard& shard : result_.shards) kept.shards_winners.insert(shard.winner_id);

    std::vector<BuiltCandidate> required =
        required_candidates(std::move(baselines), std::move(merge.finalists));
    const auto required_count = std::ssize(required);
    Round round = build(std::move(required));
    if (settings_.interrupted()) return false;
    report("interpreting");
    evaluator_.emplace(builder_, *log_, Verifier(function, trials.get(), settings_.threads), std::move(kept),
                       std::move(call), result_.timed);
    for (const BuiltCandidate& built : round.built) {
      // An existing schedule that does not compile here, as for want of a library, has not been beaten.
      const Candidate& candidate = built.candidate;
      if ((candidate.id == result_.default_id && is_rejected(candidate)) ||
          (candidate.id == result_.existing_id && candidate.rejection.reason == reason::compile_error)) {
        throw ir::Error(candidate.rejection.detail);
      }
    }
    if (!settings_.share) measure_limits();
    if (settings_.existing || settings_.merged) {
      // Whatever the time, lest it lose by not being timed.
      const auto rest = round.built.begin() + required_count;
      evaluator_->evaluate({round.built.begin(), rest}, {});
      round.built.erase(round.built.begin(), rest);
    }
    evaluate(std::move(round));
    return true;
  }

  // The host's peak comes from the final timing.
  void measure_limits() {
    if (!settings_.kept_host_part) {
      result_.bandwidth = measure_bandwidth(result_.timed.bytes, settings_.budget, result_.cores);
      return;
    }
    const runtime::SpaceLimits space =
        runtime::measure_space(runtime::with_packages(settings_.compiler, settings_.backend.packages));
    result_.space = space.name;
    result_.bandwidth = {space.bytes_per_second, space.bytes_per_second};
    result_.peak_flops =
        peak_type_of(builder_.function) == ir::ScalarType::f32 ? space.f32_flops : space.f64_flops;
  }

  // For the winner's second build and its trials, and for the outputs.
  [[nodiscard]] double exact_trials_seconds() const {
    double seconds = typical_build_seconds(records());
    if (evaluator_) {
      for (const BuiltCandidate& finalist : evaluator_->finalists())
        seconds = std::max(seconds, finalist.candidate.build_seconds);
    }
    if (evaluator_) seconds += evaluator_->verifying_seconds();
    return (evaluator_ && !evaluator_->has_exact_trials() ? 0 : seconds) + 0.1;
  }

  [[nodiscard]] double search_deadline() const {
    const double final_timing =
        std::max(std::clamp(0.04 * settings_.budget, 0.1, 3.0),
                 evaluator_ ? evaluator_->shortest_measurement(evaluator_->finalists().size() + 1) : 0);
    return settings_.budget - final_timing - exact_trials_seconds();
  }

  Round build(std::vector<BuiltCandidate> required) {
    report("compiling");
    // Nothing is known of the first round, whose builds would have to fit twice.
    double deadline = records().candidates.empty() ? settings_.budget / 2 : search_deadline();
    if (settings_.merged) deadline = 0;
    const RoundLimits limits{.typical_seconds = typical_build_seconds(records()),
                             .seconds_left =
                                 [&](std::size_t candidates) {
                                   return deadline - watch_.seconds() -
                                          evaluating_seconds_ * static_cast<double>(candidates);
                                 },
                             .aborted = [&] { return program_faults_ || settings_.interrupted(); }};
    Records known = records();
    if (settings_.share)
      learn_from_team(known, *settings_.share, settings_.log.parent_path(), result_.context);
    return build_round(builder_, plans_, known, left_to_others_, std::move(required), limits);
  }

  void evaluate(Round round) {
    result_.exhausted = round.exhausted;
    if (!round.built.empty()) {
      report("timing");
      const runtime::Stopwatch watch;
      const auto count = static_cast<double>(round.built.size());
      const double deadline = search_deadline() + 0.03 * settings_.budget;
      evaluator_->evaluate(std::move(round.built),
                           [&] { return settings_.interrupted() || watch_.seconds() > deadline; });
      evaluating_seconds_ = watch.seconds() / count;
    }
    for (const Duplicate& duplicate : round.duplicates) log_->add(duplicate);
  }

  // Whether to go on.
  bool search_round() {
    const bool is_hopeless = evaluator_->finalists().empty() &&
                             records().candidates.size() >= result_.resumed + hopeless_rejections;
    if (result_.exhausted || is_hopeless || settings_.interrupted()) return false;
    Round round = build({});
    const bool has_built = !round.built.empty();
    evaluate(std::move(round));
    return has_built;
  }

  Result finish() {
    report("timing the finalists");
    const double spare = settings_.budget - watch_.seconds() - exact_trials_seconds() -
                         evaluator_->warming_up(evaluator_->finalists().size());
    const double longest = settings_.interrupted() || result_.exhausted ? 0.5 : 5;
    const double shortest = settings_.merged ? 0.5 : 0.1;
    const double seconds = evaluator_->finalists().size() > 1 ? std::clamp(spare, shortest, longest) : 0.1;
    result_.peak_type = peak_type_of(builder_.function);
    const FinalTimings timings = evaluator_->time_finalists(seconds, result_.peak_type);
    if (result_.space.empty()) result_.peak_flops = timings.peak_flops;
    report("verifying");
    const auto winner = std::find_if(
        timings.ranking.begin(), timings.ranking.end(),
        [&](const TimedCandidate& timed) { return evaluator_->passes_exact_trials(timed.built); });
    if (winner == timings.ranking.end()) throw no_winner();
    for (auto timed = winner; timed != timings.ranking.end(); ++timed) {
      if (timed->built.candidate.id == result_.default_id) result_.default_seconds = timed->seconds;
      if (timed->built.candidate.id == result_.existing_id) result_.existing_seconds = timed->seconds;
      for (MergedShard& shard : result_.shards) {
        if (timed->built.candidate.id == shard.winner_id) shard.seconds = timed->seconds;
      }
    }
    fill_result(*winner);
    return std::move(result_);
  }

  [[nodiscard]] ir::Error no_winner() const {
    const Candidate* logged = find_candidate(records(), result_.default_id);
    const Rejection first = logged != nullptr ? logged->rejection : Rejection{"untried", "out of time"};
    return ir::Error(
        fmt::format("no kernel for @{} passed verification, which is a fault in tensir or in the compiler. "
                    "{} lists them.\n"
                    "The default schedule: {}: {}",
                    builder_.function.name, settings_.log.string(), first.reason, first.detail));
  }

  void fill_result(const TimedCandidate& winner) {
    const ir::Module& module = builder_.module;
    const ir::Function& function = builder_.function;
    result_.winner = winner.built.candidate;
    result_.seconds = winner.seconds;
    result_.loops = lower::loops_text(module, function, lower::parse_schedule({"", result_.winner.schedule}));
    result_.useful_flops = static_cast<double>(lower::useful_flops(module, function));
    result_.compulsory_bytes = static_cast<double>(lower::compulsory_bytes(module, function));
    log_->add_result(result_.winner.id, result_.seconds, result_.default_seconds);
    result_.records = records();
    result_.elapsed = watch_.seconds();
  }

  const runtime::Stopwatch watch_;
  const Settings& settings_;
  const Builder builder_;
  Plans plans_;
  std::set<plan::Plan> left_to_others_;
  std::optional<Log> log_;
  std::optional<Evaluator> evaluator_;
  std::atomic<bool> program_faults_ = false;
  double evaluating_seconds_ = 0.1;  // for one candidate, in the latest round
  Result result_;
};

}  // namespace

std::optional<Result> tune(const ir::Module& module, const ir::Function& function, const Settings& settings) {
  return Tuner(module, function, settings).run();
}

}  // namespace tensir::tune
