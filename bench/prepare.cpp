#include "bench/prepare.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "backends/backend.h"
#include "conformance/in_parallel.h"
#include "interp/trials.h"
#include "ir/files.h"
#include "lower/lower.h"
#include "runtime/batch.h"
#include "runtime/packages.h"
#include "tune/interpreter_work.h"

namespace tensir::bench {
namespace {

// More than one block of the widest vector, unless they are very large.
std::int64_t distinct_items(const Workload& workload) {
  constexpr std::int64_t enough = 17;
  constexpr double most_bytes = 64 << 20;
  const double fitting = most_bytes / runtime::batch_bytes(runtime::signature_of(*workload.function), 1);
  return std::min(workload.items, static_cast<std::int64_t>(std::clamp<double>(fitting, 2, enough)));
}

void build(const Workload& workload, Variant& variant, const Options& options) {
  const ir::Module& module = *workload.module;
  const ir::Function& function = *workload.function;
  const lower::Target target = lower::target_named(options.target);
  std::optional<lower::Schedule> schedule = tuned_schedule(workload, variant, options);
  variant.is_tuned = schedule.has_value();
  const backends::Backend& backend = backends::find_backend(variant.backend);
  if (!schedule) schedule = backend.default_schedule(module, function, target, workload.items_per_call);
  const backends::Emitted emitted = backend.emit(module, function, *schedule, target, function.name);
  variant.executed_flops = emitted.executed_flops;
  runtime::Binary binary =
      runtime::build(callable_source(emitted), function, runtime::with_packages({}, emitted.packages));
  binary.threads = workload.threads;
  variant.kernel.emplace(binary);
}

// A failure of the step goes to the variant, and one that has failed is left out.
template <class Step>
void for_each_sound(Workload& workload, const Step& step) {
  for (Variant& variant : workload.variants) {
    try {
      if (variant.error.empty()) step(variant);
    } catch (const std::exception& error) {
      variant.error = error.what();
    }
  }
}

interp::Trial trial_of(const Workload& workload) {
  constexpr double most_seconds = 0.5;
  const ir::Function& function = *workload.function;
  interp::Trial trial{.call = *workload.call};
  const double seconds = tune::interpreting_seconds(*workload.module, function);
  if (seconds * static_cast<double>(trial.call.count) < most_seconds) {
    trial.expectation = interp::interpret(*workload.module, function, trial.call);
  } else {
    trial.sample = std::make_shared<interp::Sample>(*workload.module, function, trial.call,
                                                    interp::SampleEffort{.most_seconds = 60});
  }
  return trial;
}

void verify(Workload& workload) {
  const interp::Trial trial = trial_of(workload);
  const auto check = [&](Variant& variant) {
    for (const Threads threads : {Threads::one, Threads::all}) {
      if (threads == Threads::all && workload.threads == 1) break;
      ir::Call call = trial.call;
      runtime::Batch batch(runtime::signature_of(*workload.function), call);
      if (batch.run(launcher(workload, variant, threads)) != 0)
        throw ir::Error("the kernel could not allocate its temporaries");
      batch.copy_results_to(call);
      const interp::Verdict verdict = interp::judge(*workload.function, trial, call);
      if (!verdict.passed()) throw ir::Error("wrong result: " + verdict.message);
    }
    variant.verified = trial.sample ? Variant::Verified::by_sample : Variant::Verified::wholly;
  };
  for_each_sound(workload, check);
  if (trial.sample && trial.sample->refuted_references() > 0) for_each_sound(workload, check);
}

}  // namespace

std::optional<lower::Schedule> tuned_schedule(const Workload& workload, const Variant& variant,
                                              const Options& options) {
  if (options.schedules.empty()) return std::nullopt;
  std::vector<std::filesystem::path> roots{std::filesystem::path(options.schedules) / variant.backend};
  if (&variant == &workload.variants.front()) roots.emplace_back(options.schedules);
  for (const std::filesystem::path& root : roots) {
    for (const std::filesystem::path& folder : {root / workload.file.stem(), root}) {
      const std::filesystem::path path = folder / (workload.function->name + ".schedule");
      if (std::filesystem::exists(path)) return lower::parse_schedule(ir::read_source(path));
    }
  }
  return std::nullopt;
}

void prepare(Workload& workload, const Options& options) try {
  if (workload.call) return;
  workload.call = interp::plain_call(*workload.function, {}, distinct_items(workload));
  workload.useful_flops = static_cast<double>(lower::useful_flops(*workload.module, *workload.function));
  workload.bytes = static_cast<double>(lower::compulsory_bytes(*workload.module, *workload.function));
  for_each_sound(workload, [&](Variant& variant) { build(workload, variant, options); });
  if (!options.skip_verification) verify(workload);
} catch (const std::exception& error) {
  for_each_sound(workload, [&](Variant& variant) { variant.error = error.what(); });
}

void prepare_all(std::vector<Workload>& workloads, const Options& options) {
  constexpr std::size_t reports = 10;
  std::atomic<std::size_t> done = 0;
  conformance::in_parallel(workloads.size(), [&](std::size_t i) {
    prepare(workloads[i], options);
    const std::size_t count = ++done;
    if (workloads.size() > reports && count % (workloads.size() / reports) == 0)
      fmt::print(stderr, "  {} of {} functions\n", count, workloads.size());
  });
}

runtime::Launch launcher(const Workload& workload, const Variant& variant, Threads threads) {
  const auto in_pieces = [step = workload.items_per_call](auto launch) -> runtime::Launch {
    return [launch, step](std::int64_t first, std::int64_t count, void* const* arguments) {
      int status = 0;
      for (std::int64_t done = 0; done < count; done += step)
        status |= launch(first + done, std::min(step, count - done), arguments);
      return status;
    };
  };
  // The bare entry adds least to a call on one item.
  return threads == Threads::one || workload.threads == 1 ? in_pieces(variant.kernel->entry())
                                                          : in_pieces(variant.kernel->launcher());
}

}  // namespace tensir::bench
