#include "runtime/timing.h"

#include <sched.h>

#include <algorithm>

#include "runtime/stopwatch.h"

namespace tensir::runtime {
namespace {

constexpr double waking_seconds = 1e-3;

// Keeps the thread on the core where it is, which the system has chosen as a free one.
class Pin {
 public:
  Pin() {
    const int core = sched_getcpu();
    if (core < 0 || sched_getaffinity(0, sizeof before_, &before_) != 0) return;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(core, &one);
    pinned_ = sched_setaffinity(0, sizeof one, &one) == 0;
  }
  ~Pin() {
    if (pinned_) sched_setaffinity(0, sizeof before_, &before_);
  }
  Pin(const Pin&) = delete;
  Pin& operator=(const Pin&) = delete;

 private:
  cpu_set_t before_{};
  bool pinned_ = false;
};

void add_sample(const TimedCase& timed, const TimingOptions& options, Timing& timing) {
  std::int64_t repeats = 1;
  const bool is_first = timing.samples.empty();
  if (!is_first && timing.seconds < options.warms_up_below) {
    const auto fitting = [&](double seconds) {
      const double count = seconds / std::max(timing.seconds, 1e-9);
      return std::clamp<std::int64_t>(static_cast<std::int64_t>(count), 1, timed.max_repeats);
    };
    repeats = fitting(options.sample_seconds);
    // The other cases have pushed this one's code out of the caches.
    timed.run(options.wakes_threads ? fitting(waking_seconds) : 1);
  }
  if (timed.prepare) timed.prepare();
  const Stopwatch watch;
  timed.run(repeats);
  const double seconds = watch.seconds() / static_cast<double>(repeats);
  timing.seconds = is_first ? seconds : std::min(timing.seconds, seconds);
  timing.samples.push_back(seconds);
}

}  // namespace

std::vector<Timing> time_in_turn(const std::vector<TimedCase>& cases, const TimingOptions& options) {
  std::vector<Timing> timings(cases.size());
  if (cases.empty()) return timings;
  const Pin pin;
  const Stopwatch watch;
  double round_seconds = 0;
  for (int round = 0;
       round < std::max(1, options.min_rounds) || watch.seconds() + round_seconds < options.seconds;
       ++round) {
    const Stopwatch round_watch;
    for (std::size_t index = 0; index < cases.size(); ++index)
      add_sample(cases[index], options, timings[index]);
    round_seconds = round_watch.seconds();
  }
  return timings;
}

}  // namespace tensir::runtime
