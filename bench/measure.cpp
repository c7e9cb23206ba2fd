#include "bench/measure.h"

#include <algorithm>

#include "bench/prepare.h"
#include "plan/planner.h"
#include "runtime/batch.h"
#include "runtime/probes.h"
#include "tune/timed_shape.h"

namespace tensir::bench {
namespace {

// Cases that are timed in turn, and where each one's best figure goes.
class Heat {
 public:
  void add_time(runtime::TimedCase timed, std::int64_t items, double& best) {
    cases_.push_back(std::move(timed));
    keepers_.emplace_back(
        [items, &best](double taken) { best = std::min(best, taken / static_cast<double>(items)); });
  }
  void add_rate(const runtime::Probe& probe, double& best) {
    cases_.push_back(probe.timed);
    keepers_.emplace_back([work = probe.work, &best](double taken) { best = std::max(best, work / taken); });
  }
  void run(double seconds, int threads) const {
    // Only calls far longer than it takes to fill the caches may go without a first, untimed one.
    const std::vector<runtime::Timing> timings = runtime::time_in_turn(
        cases_, {.seconds = seconds, .warms_up_below = 0.02, .wakes_threads = threads > 1});
    for (std::size_t i = 0; i < timings.size(); ++i) keepers_[i](timings[i].seconds);
  }

 private:
  std::vector<runtime::TimedCase> cases_;
  std::vector<std::function<void(double)>> keepers_;
};

// A sample is one window, as for a kernel.
runtime::Probe in_windows(runtime::Probe probe) {
  probe.timed.max_repeats = 1;
  return probe;
}

const runtime::Probe& memory_probe(int cores) {
  static const runtime::Probe probe =
      in_windows(runtime::bandwidth_probe(tune::largest_timed_bytes, tune::window_bytes, cores));
  return probe;
}

runtime::TimedCase memcpy_of(const Workload& workload, const tune::TimedShape& shape) {
  const auto bytes_of = [&](std::int64_t items) { return static_cast<std::int64_t>(workload.bytes) * items; };
  const runtime::Probe probe =
      runtime::copy_probe(bytes_of(shape.items), bytes_of(shape.window) / workload.threads, workload.threads);
  return (shape.window < shape.items ? in_windows(probe) : probe).timed;
}

// On their own: in turn with a large batch they would find the caches emptied.
void time_in_cache(Workload& workload, double seconds) {
  const std::int64_t items = plan::default_items * workload.threads;
  if (workload.items <= items) return;
  runtime::Batch batch(runtime::signature_of(*workload.function), *workload.call, items);
  Heat heat;
  for (Variant& variant : workload.variants) {
    if (!variant.error.empty()) continue;
    heat.add_time(batch.timed_case(launcher(workload, variant, Threads::all)), items,
                  variant.in_cache_seconds);
  }
  heat.run(seconds, workload.threads);
}

}  // namespace

std::vector<double> visit(Workload& workload, Limits& limits, double seconds) {
  const ir::Function& function = *workload.function;
  if (workload.exceeds_cache) time_in_cache(workload, seconds / 4);
  tune::TimedShape shape = tune::timed_shape(function, workload.items, workload.threads);
  // The minimum of short samples is lower than that of long ones, so both get the same.
  if (workload.baseline && workload.baseline->lacks_ranges(function.name)) shape.window = shape.items;

  Heat heat;
  if (workload.baseline) {
    if (auto timed = workload.baseline->timed_case(function.name, shape.items, shape.window))
      heat.add_time(*timed, shape.window, workload.baseline_seconds);
  }
  if (only_moves_data(workload) && workload.bytes > 0)
    heat.add_time(memcpy_of(workload, shape), shape.window, workload.memcpy_seconds);
  heat.add_rate(runtime::fma_probe(workload.precision, limits.cores),
                workload.precision == ir::ScalarType::f32 ? limits.f32_flops : limits.f64_flops);
  if (workload.exceeds_cache) heat.add_rate(memory_probe(limits.cores), limits.bytes_per_second);

  runtime::Batch batch(runtime::signature_of(function), *workload.call, shape.items);
  std::vector<double> taken(workload.variants.size(), INFINITY);
  for (std::size_t i = 0; i < taken.size(); ++i) {
    Variant& variant = workload.variants[i];
    if (!variant.error.empty()) continue;
    const auto on = [&](Threads threads) {
      return batch.timed_window(launcher(workload, variant, threads), shape.window);
    };
    if (workload.threads > 1) heat.add_time(on(Threads::one), shape.window, variant.one_thread_seconds);
    heat.add_time(on(Threads::all), shape.window, taken[i]);
  }
  heat.run(seconds, workload.threads);

  if (workload.baseline) workload.baseline->shrink();
  for (std::size_t i = 0; i < taken.size(); ++i)
    workload.variants[i].seconds = std::min(workload.variants[i].seconds, taken[i]);
  return taken;
}

}  // namespace tensir::bench
