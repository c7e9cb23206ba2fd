#include "tune/tuner.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "lower/lower.h"
#include "runtime/cache.h"
#include "runtime/host.h"
#include "runtime/kokkos/limits.h"
#include "runtime/packages.h"
#include "runtime/process.h"
#include "runtime/stopwatch.h"
#include "tune/arena.h"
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
double typical_build_seconds(const Ledger& ledger) {
  std::vector<double> seconds;
  for (const Candidate& candidate : ledger.candidates) {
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
    while (search_round()) {
    }
    return finish();
  }

 private:
  [[nodiscard]] const Ledger& ledger() const { return log_->ledger(); }

  void report(const char* activity) const {
    Progress progress{activity};
    if (log_) {
      const std::vector<Candidate>& candidates = ledger().candidates;
      progress.tried = static_cast<int>(candidates.size());
      progress.rejected = static_cast<int>(std::count_if(candidates.begin(), candidates.end(), is_rejected));
    }
    if (arena_ && !arena_->finalists().empty()) {
      const Candidate* first = find_candidate(ledger(), result_.default_id);
      progress.best_seconds = arena_->best_seconds();
      if (first != nullptr && !is_rejected(*first))
        progress.speedup = first->cost / arena_->finalists()[0].candidate.cost;
    }
    settings_.on_progress(progress);
  }

  // The default and the log's best: what the run needs in order to return anything.
  [[nodiscard]] std::vector<Contender> required_contenders(Contender first) const {
    std::vector<Contender> required;
    const Candidate* logged = find_candidate(ledger(), first.candidate.id);
    const Candidate* best = best_candidate(ledger());
    if (logged != nullptr && !is_rejected(*logged)) first.candidate = *logged;
    // A wrong result, as from a race, need not show again. Other rejections may have been the machine's
    // fault.
    if (logged == nullptr || logged->rejection.reason != reason::wrong_result)
      required.push_back(std::move(first));
    if (best != nullptr && best != logged) required.push_back(builder_.regenerate(*best));
    return required;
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
    Contender first = builder_.generate({}, plans_.schedule({}));
    if (is_rejected(first.candidate)) throw ir::Error(first.candidate.rejection.detail);
    result_.default_id = first.candidate.id;
    result_.context = context_of(builder_, first.candidate, items);
    result_.facts = {settings_.strategy, settings_.seed, settings_.budget};
    log_.emplace(settings_.log, result_.context, result_.facts);
    result_.resumed = static_cast<int>(ledger().candidates.size());

    Round round = build(required_contenders(std::move(first)));
    if (settings_.interrupted()) return false;
    report("interpreting");
    arena_.emplace(builder_, *log_, Verifier(function, trials.get(), settings_.threads), result_.default_id,
                   std::move(call), result_.timed);
    for (const Contender& contender : round.built) {
      const Candidate& built = contender.candidate;
      if (built.id == result_.default_id && is_rejected(built)) throw ir::Error(built.rejection.detail);
    }
    measure_limits();
    assess(std::move(round));
    return true;
  }

  // The host's peak comes from the play-off.
  void measure_limits() {
    if (!settings_.kept_host_part) {
      result_.bandwidth = measure_bandwidth(result_.timed.bytes, settings_.budget, result_.cores);
      return;
    }
    const runtime::SpaceLimits space = runtime::measure_space(settings_.compiler);
    result_.space = space.name;
    result_.bandwidth = {space.bytes_per_second, space.bytes_per_second};
    result_.peak_flops =
        peak_type_of(builder_.function) == ir::ScalarType::f32 ? space.f32_flops : space.f64_flops;
  }

  // For the winner's second build and its trials, and for the outputs.
  [[nodiscard]] double exact_trials_seconds() const {
    double seconds = typical_build_seconds(ledger());
    if (arena_) {
      for (const Contender& finalist : arena_->finalists())
        seconds = std::max(seconds, finalist.candidate.build_seconds);
    }
    if (arena_) seconds += arena_->verifying_seconds();
    return (arena_ && !arena_->has_exact_trials() ? 0 : seconds) + 0.1;
  }

  [[nodiscard]] double search_deadline() const {
    const double play_off = std::max(std::clamp(0.04 * settings_.budget, 0.1, 3.0),
                                     arena_ ? arena_->shortest_heat(arena_->finalists().size() + 1) : 0);
    return settings_.budget - play_off - exact_trials_seconds();
  }

  Round build(std::vector<Contender> required) {
    report("compiling");
    // Nothing is known of the first round, whose builds would have to fit twice.
    const double deadline = ledger().candidates.empty() ? settings_.budget / 2 : search_deadline();
    const RoundRules rules{.typical_seconds = typical_build_seconds(ledger()),
                           .seconds_left =
                               [&](std::size_t candidates) {
                                 return deadline - watch_.seconds() -
                                        assessing_seconds_ * static_cast<double>(candidates);
                               },
                           .aborted = [&] { return program_faults_ || settings_.interrupted(); }};
    return build_round(builder_, plans_, ledger(), std::move(required), rules);
  }

  void assess(Round round) {
    result_.exhausted = round.exhausted;
    if (!round.built.empty()) {
      report("timing");
      const runtime::Stopwatch watch;
      const auto count = static_cast<double>(round.built.size());
      const double deadline = search_deadline() + 0.03 * settings_.budget;
      arena_->assess(std::move(round.built),
                     [&] { return settings_.interrupted() || watch_.seconds() > deadline; });
      assessing_seconds_ = watch.seconds() / count;
    }
    for (const Duplicate& duplicate : round.duplicates) log_->add(duplicate);
  }

  // Whether to go on.
  bool search_round() {
    const bool is_hopeless =
        arena_->finalists().empty() && ledger().candidates.size() >= result_.resumed + hopeless_rejections;
    if (result_.exhausted || is_hopeless || settings_.interrupted()) return false;
    Round round = build({});
    const bool has_built = !round.built.empty();
    assess(std::move(round));
    return has_built;
  }

  Result finish() {
    report("play-off");
    const double spare = settings_.budget - watch_.seconds() - exact_trials_seconds() -
                         arena_->warming_up(arena_->finalists().size());
    const double longest = settings_.interrupted() || result_.exhausted ? 0.5 : 5;
    const double seconds = arena_->finalists().size() > 1 ? std::clamp(spare, 0.1, longest) : 0.1;
    result_.peak_type = peak_type_of(builder_.function);
    const PlayOff play_off = arena_->play_off(seconds, result_.peak_type);
    if (result_.space.empty()) result_.peak_flops = play_off.peak_flops;
    report("verifying");
    const auto winner = std::find_if(
        play_off.standings.begin(), play_off.standings.end(),
        [&](const Standing& standing) { return arena_->passes_exact_trials(standing.contender); });
    if (winner == play_off.standings.end()) throw no_winner();
    for (auto standing = winner; standing != play_off.standings.end(); ++standing) {
      if (standing->contender.candidate.id == result_.default_id) result_.default_seconds = standing->seconds;
    }
    crown(*winner);
    return std::move(result_);
  }

  [[nodiscard]] ir::Error no_winner() const {
    const Candidate* logged = find_candidate(ledger(), result_.default_id);
    const Rejection first = logged != nullptr ? logged->rejection : Rejection{"untried", "out of time"};
    return ir::Error(
        fmt::format("no kernel for @{} passed verification, which is a fault in tensir or in the compiler. "
                    "{} lists them.\n"
                    "The default schedule: {}: {}",
                    builder_.function.name, settings_.log.string(), first.reason, first.detail));
  }

  void crown(const Standing& winner) {
    const ir::Module& module = builder_.module;
    const ir::Function& function = builder_.function;
    result_.winner = winner.contender.candidate;
    result_.emitted = winner.contender.emitted;
    result_.seconds = winner.seconds;
    result_.loops = lower::loops_text(module, function, lower::parse_schedule({"", result_.winner.schedule}));
    result_.useful_flops = static_cast<double>(lower::useful_flops(module, function));
    result_.compulsory_bytes = static_cast<double>(lower::compulsory_bytes(module, function));
    log_->add_result(result_.winner.id, result_.seconds, result_.default_seconds);
    result_.ledger = ledger();
    result_.elapsed = watch_.seconds();
  }

  const runtime::Stopwatch watch_;
  const Settings& settings_;
  const Builder builder_;
  Plans plans_;
  std::optional<Log> log_;
  std::optional<Arena> arena_;
  std::atomic<bool> program_faults_ = false;
  double assessing_seconds_ = 0.1;  // for one candidate, in the latest round
  Result result_;
};

}  // namespace

std::optional<Result> tune(const ir::Module& module, const ir::Function& function, const Settings& settings) {
  return Tuner(module, function, settings).run();
}

}  // namespace tensir::tune
