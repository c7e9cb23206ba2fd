#include "bench/measure.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "backends/backend.h"
#include "interp/judge.h"
#include "interp/trials.h"
#include "ir/files.h"
#include "lower/lower.h"
#include "lower/planner.h"
#include "runtime/batch.h"
#include "runtime/packages.h"
#include "runtime/probes.h"
#include "runtime/process.h"
#include "tune/timed_shape.h"

namespace tensir::bench {
namespace {

// More than one block of the widest vector.
constexpr std::int64_t verified_items = 17;
// Beyond this, the interpreter would take minutes.
constexpr double most_verified_flops = 1e8;

// An Entry is a bare function pointer, so what in_pieces() calls has to be kept here.
thread_local runtime::Entry piece_entry = nullptr;
thread_local std::int64_t piece_items = 0;

int in_pieces(std::int64_t first, std::int64_t count, void* const* arguments) {
  const runtime::Entry entry = piece_entry;
  const std::int64_t step = piece_items;
  int status = 0;
  for (std::int64_t done = 0; done < count; done += step) {
    status |= entry(first + done, std::min(step, count - done), arguments);
  }
  return status;
}

// Valid on this thread until the next call.
runtime::Entry entry_of(const Workload& workload) {
  piece_entry = workload.kernel->entry();
  piece_items = workload.items_per_call;
  return in_pieces;
}

ir::Call sample_call(const Workload& workload) {
  return interp::plain_call(*workload.function, {}, std::min(workload.items, verified_items));
}

std::optional<lower::Schedule> tuned_schedule(const Workload& workload, const Options& options) {
  if (options.schedules.empty()) return std::nullopt;
  const std::filesystem::path root = options.schedules;
  for (const std::filesystem::path& folder : {root / workload.file.stem(), root}) {
    const std::filesystem::path path = folder / (workload.function->name + ".schedule");
    if (std::filesystem::exists(path)) return lower::parse_schedule(ir::read_source(path));
  }
  return std::nullopt;
}

void verify(const Workload& workload) {
  ir::Call call = sample_call(workload);
  const interp::Expectation expectation = interp::interpret(*workload.module, *workload.function, call);
  runtime::Batch batch(runtime::signature_of(*workload.function), call);
  if (batch.run(entry_of(workload)) != 0) throw ir::Error("the kernel could not allocate its temporaries");
  batch.copy_results_to(call);
  const interp::Verdict verdict = interp::judge(*workload.function, expectation, call);
  if (!verdict.passed()) throw ir::Error("wrong result: " + verdict.message);
}

const runtime::Probe& memory_probe() {
  static const runtime::Probe probe = [] {
    runtime::Probe walking = runtime::bandwidth_probe(tune::largest_timed_bytes, tune::window_bytes);
    walking.timed.max_repeats = 1;
    return walking;
  }();
  return probe;
}

}  // namespace

void prepare(Workload& workload, const Options& options) try {
  if (workload.kernel || !workload.error.empty()) return;
  const ir::Module& module = *workload.module;
  const ir::Function& function = *workload.function;
  const lower::Target& target =
      options.target.empty() ? lower::host_target() : lower::find_target(options.target);
  std::optional<lower::Schedule> schedule = tuned_schedule(workload, options);
  workload.is_tuned = schedule.has_value();
  const backends::Backend& backend = backends::find_backend(options.backend);
  if (!schedule) schedule = backend.default_schedule(module, function, target, workload.items_per_call);
  const backends::Emitted emitted = backend.emit(module, function, *schedule, target, function.name);
  workload.useful_flops = static_cast<double>(lower::useful_flops(module, function));
  workload.executed_flops = emitted.executed_flops;
  workload.bytes = static_cast<double>(lower::compulsory_bytes(module, function));
  workload.kernel.emplace(
      runtime::build(callable_source(emitted), function, runtime::with_packages({}, emitted.packages)));
  const double flops = workload.useful_flops * static_cast<double>(std::min(workload.items, verified_items));
  if (options.skip_verification || flops > most_verified_flops) return;
  verify(workload);
  workload.is_verified = true;
} catch (const std::exception& error) {
  workload.error = error.what();
}

void prepare_all(std::vector<Workload>& workloads, const Options& options) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads(runtime::available_cores());
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (std::size_t i = next++; i < workloads.size(); i = next++) prepare(workloads[i], options);
    });
  }
}

double visit(Workload& workload, Limits& limits, double seconds) {
  const ir::Function& function = *workload.function;
  const runtime::Signature signature = runtime::signature_of(function);
  const ir::Call call = sample_call(workload);
  tune::TimedShape shape = tune::timed_shape(function, workload.items);
  // The minimum of short samples is lower than that of long ones, so both get the same.
  if (workload.baseline && workload.baseline->lacks_ranges(function.name)) shape.window = shape.items;
  const auto items = static_cast<double>(shape.window);

  std::vector<runtime::TimedCase> cases;
  std::vector<std::function<void(double)>> keepers;
  const auto add_time = [&](runtime::TimedCase timed, double count, double& best) {
    cases.push_back(std::move(timed));
    keepers.emplace_back([count, &best](double taken) { best = std::min(best, taken / count); });
  };
  const auto add_rate = [&](const runtime::Probe& probe, double& best) {
    cases.push_back(probe.timed);
    keepers.emplace_back([work = probe.work, &best](double taken) { best = std::max(best, work / taken); });
  };

  runtime::Batch batch(signature, call, shape.items);
  add_time(batch.timed_window(entry_of(workload), shape.window), items, workload.seconds.kernel);
  if (workload.baseline) {
    if (auto timed = workload.baseline->timed_case(function.name, shape.items, shape.window)) {
      add_time(*timed, items, workload.seconds.baseline);
    }
  }
  add_rate(runtime::fma_probe(workload.precision),
           workload.precision == ir::ScalarType::f32 ? limits.f32_flops : limits.f64_flops);

  if (workload.exceeds_cache) {
    add_rate(memory_probe(), limits.bytes_per_second);
    if (workload.items > lower::default_items) {
      // On its own: in turn with the long cases it would get a few samples, each on emptied caches.
      runtime::Batch small_batch(signature, call, lower::default_items);
      const runtime::Timing timing =
          runtime::time_in_turn({small_batch.timed_case(entry_of(workload))}, {.seconds = seconds / 4})[0];
      workload.seconds.in_cache = std::min(workload.seconds.in_cache, timing.seconds / lower::default_items);
    }
  }

  const std::vector<runtime::Timing> timings = runtime::time_in_turn(cases, {.seconds = seconds});
  for (std::size_t i = 0; i < timings.size(); ++i) keepers[i](timings[i].seconds);
  if (workload.baseline) workload.baseline->shrink();
  return timings[0].seconds / items;
}

}  // namespace tensir::bench
