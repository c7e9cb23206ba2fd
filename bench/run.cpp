// Each workload is a Google Benchmark whose repetitions are short visits, spread over the whole run, so that
// no slow spell of the machine covers all of them.
#include "bench/run.h"

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>

#include "bench/measure.h"
#include "bench/table.h"

namespace tensir::bench {
namespace {

// The table takes the place of the usual rows, of which there would be one for each visit.
class Silent : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

// Filling a large batch takes about as long as timing it.
int visits_of(const Workload& workload) { return workload.exceeds_cache ? 5 : 10; }

void run_visit(benchmark::State& state, Workload& workload, Limits& limits, const Options& options) {
  prepare(workload, options);
  double seconds = 0;
  while (workload.error.empty() && state.KeepRunning()) {
    try {
      seconds = visit(workload, limits, options.seconds / visits_of(workload));
      state.SetIterationTime(seconds);
    } catch (const std::exception& error) {
      workload.error = error.what();
    }
  }
  if (!workload.error.empty()) return state.SkipWithError(workload.error.c_str());
  state.counters["useful_flops_per_second"] = workload.useful_flops / seconds;
  state.counters["peak_flops_per_second"] = peak_flops(workload, limits);
  state.counters["share_of_peak"] = workload.useful_flops / seconds / peak_flops(workload, limits);
}

void register_workload(Workload& workload, Limits& limits, const Options& options) {
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns what it registers.
  benchmark::RegisterBenchmark(name_of(workload).c_str(),
                               [&](benchmark::State& state) { run_visit(state, workload, limits, options); })
      ->UseManualTime()
      ->Iterations(1)
      ->Repetitions(visits_of(workload))
      ->ComputeStatistics("min", [](const std::vector<double>& all) { return std::ranges::min(all); })
      ->ComputeStatistics("max", [](const std::vector<double>& all) { return std::ranges::max(all); });
}

}  // namespace

int run(const Options& options, std::vector<std::string> flags) {
  const auto has_flag = [&](std::string_view name) {
    return std::ranges::any_of(flags, [&](const std::string& flag) { return flag.starts_with(name); });
  };
  const bool runs_all = !has_flag("--benchmark_filter") && !has_flag("--benchmark_list_tests");
  const bool wants_table = !has_flag("--benchmark_format");
  flags.insert(flags.begin(), {"tensir-bench", "--benchmark_enable_random_interleaving=true"});
  std::vector<char*> argv(flags.size());
  std::ranges::transform(flags, argv.begin(), [](std::string& flag) { return flag.data(); });
  int argc = static_cast<int>(argv.size());
  benchmark::Initialize(&argc, argv.data());
  if (benchmark::ReportUnrecognizedArguments(argc, argv.data())) return 2;

  // Freed memory stays with the process, since fetching fresh pages would take most of each visit.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  std::vector<Workload> workloads = load_workloads(options);
  Limits limits;
  for (Workload& workload : workloads) register_workload(workload, limits, options);
  if (runs_all) {
    fmt::print(stderr, "Compiling {} kernels...\n", workloads.size());
    prepare_all(workloads, options);
    fmt::print(stderr, "Timing each for {} s...\n", options.seconds);
  }
  Silent silent;
  const std::size_t matched = benchmark::RunSpecifiedBenchmarks(wants_table ? &silent : nullptr);
  benchmark::Shutdown();
  if (wants_table) fmt::print("{}", table(workloads, limits));

  int status = matched == 0 ? 1 : 0;
  for (const Workload& workload : workloads) {
    if (workload.error.empty()) continue;
    fmt::print(stderr, "{}: {}\n", name_of(workload), workload.error);
    status = 1;
  }
  return status;
}

}  // namespace tensir::bench
