#include "tune/round.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <set>

#include "plan/device/planner.h"
#include "runtime/process.h"
#include "runtime/stopwatch.h"

namespace tensir::tune {
namespace {

// More at once would leave the strategy blind for too long.
constexpr int max_threads = 16;
// A core that is done starts another build until the round is this many typical builds old. Longer rounds
// leave cores idle less often, and shorter ones tell the strategy more.
constexpr double round_length = 1.4;
constexpr std::size_t builds_per_thread = 4;

class RoundBuilder {
 public:
  RoundBuilder(const Builder& builder, const Plans& plans, const Records& records,
               std::set<plan::Plan>& left_to_others, std::vector<BuiltCandidate> required,
               const RoundLimits& limits)
      : builder_(builder),
        plans_(plans),
        limits_(limits),
        left_to_others_(left_to_others),
        history_(history_of(records, plans.space)),
        required_(std::move(required)) {
    for (const Observation& known : history_) left_to_others_.erase(known.plan);
    for (const plan::Plan& plan : left_to_others_) history_.push_back({plan});
    for (const Candidate& candidate : records.candidates) note(candidate);
    for (const BuiltCandidate& built : required_) {
      if (note(built.candidate) && built.candidate.plan.sketch != no_sketch)
        history_.push_back({built.candidate.plan});
    }
  }

  Round run() {
    std::vector<std::future<void>> threads(std::min(runtime::available_cores(), max_threads));
    for (std::future<void>& thread : threads) thread = std::async(std::launch::async, [this] { work(); });
    for (std::future<void>& thread : threads) thread.get();
    round_.built.insert(round_.built.begin(), required_.begin(), required_.end());
    return std::move(round_);
  }

 private:
  // Whether it is new.
  bool note(const Candidate& candidate) {
    id_of_schedule_[candidate.schedule] = candidate.id;
    return ids_.insert(candidate.id).second;
  }

  [[nodiscard]] bool stopped() const { return failed_ || limits_.aborted(); }
  [[nodiscard]] double seconds_left() const { return limits_.seconds_left(required_.size() + finished_ + 1); }
  [[nodiscard]] bool may_start() const {
    return !stopped() && seconds_left() > 0.7 * limits_.typical_seconds;
  }

  // The next plan's kernel, unless its schedule or its source is known.
  std::optional<BuiltCandidate> generate_next() {
    const Settings& settings = builder_.settings;
    std::unique_lock lock(mutex_);
    while (may_start()) {
      const std::optional<plan::Plan> plan =
          find_strategy(settings.strategy)(plans_.space, history_, settings.seed);
      if (!plan) {
        round_.exhausted = true;
        break;
      }
      history_.push_back({*plan});
      const lower::Schedule schedule = plans_.schedule(*plan);
      const std::string text = lower::to_text(schedule);
      if (!id_of_schedule_.contains(text)) {
        if (settings.share && !owns(*settings.share, text)) {
          left_to_others_.insert(*plan);
          continue;
        }
        lock.unlock();
        BuiltCandidate built = builder_.generate(*plan, schedule);
        lock.lock();
        if (note(built.candidate)) return built;
      }
      round_.duplicates.push_back({*plan, id_of_schedule_[text]});
    }
    return {};
  }

  // Whether this thread got one.
  bool build_required() {
    bool has_built = false;
    for (std::size_t index = next_required_++; index < required_.size(); index = next_required_++) {
      BuiltCandidate& built = required_[index];
      builder_.compile(built, builder_.settings.compiler.time_limit, [this] { return stopped(); });
      has_built = true;
    }
    return has_built;
  }

  void build_new(bool has_built) {
    // Kernels that take far longer to compile than their peers are not worth the budget, or the user's
    // builds.
    const double typical = limits_.typical_seconds > 0 ? limits_.typical_seconds : 5;
    const double time_limit =
        std::clamp(builder_.settings.budget / 6, std::max(3.0, 2 * typical), std::max(10.0, 4 * typical));
    for (std::size_t count = 0; count < builds_per_thread; ++count) {
      if ((count > 0 || has_built) && watch_.seconds() > round_length * limits_.typical_seconds) return;
      std::optional<BuiltCandidate> built = generate_next();
      if (!built ||
          !builder_.compile(*built, time_limit, [this] { return stopped() || seconds_left() < 0; })) {
        return;
      }
      const std::lock_guard lock(mutex_);
      round_.built.push_back(std::move(*built));
      ++finished_;
    }
  }

  void work() {
    try {
      build_new(build_required());
    } catch (...) {
      failed_ = true;
      throw;
    }
  }

  const Builder& builder_;
  const Plans& plans_;
  const RoundLimits& limits_;
  const runtime::Stopwatch watch_;
  std::mutex mutex_;  // for the planner and the five members that follow
  std::set<plan::Plan>& left_to_others_;
  History history_;
  std::map<std::string, std::string> id_of_schedule_;
  std::set<std::string> ids_;
  Round round_;
  std::vector<BuiltCandidate> required_;
  std::atomic<std::size_t> next_required_ = 0;
  std::atomic<std::size_t> finished_ = 0;
  std::atomic<bool> failed_ = false;
};

template <class Planner>
Plans plans_of(const std::shared_ptr<Planner>& planner) {
  return {{planner->sketches(), [planner](int sketch) { return planner->knobs(sketch); }},
          [planner](const plan::Plan& plan) { return planner->schedule(plan); }};
}

}  // namespace

Plans plans_for(const Builder& builder, std::int64_t items) {
  if (const std::optional<lower::Schedule>& host = builder.settings.kept_host_part)
    return plans_of(std::make_shared<plan::DevicePlanner>(
        builder.module, builder.function, *host,
        backends::device_for(builder.settings.backend, builder.settings.target)));
  return plans_of(std::make_shared<plan::Planner>(builder.module, builder.function, builder.settings.target,
                                                  items, builder.settings.backend.libraries));
}

Round build_round(const Builder& builder, const Plans& plans, const Records& records,
                  std::set<plan::Plan>& left_to_others, std::vector<BuiltCandidate> required,
                  const RoundLimits& limits) {
  return RoundBuilder(builder, plans, records, left_to_others, std::move(required), limits).run();
}

}  // namespace tensir::tune
