// Each workload is a Google Benchmark whose repetitions are short visits, spread over the whole run, so that
// no slow spell of the machine covers all of them.
#include "bench/run.h"

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>

#include "backends/backend.h"
#include "bench/measure.h"
#include "bench/page.h"
#include "bench/prepare.h"
#include "bench/table.h"
#include "ir/files.h"
#include "runtime/packages.h"
#include "runtime/process.h"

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

// The benchmark's own time is that of the first back end that works.
void run_visit(benchmark::State& state, Workload& workload, Limits& limits, const Options& options) {
  prepare(workload, options);
  std::vector<Variant>& variants = workload.variants;
  const auto works = [](const Variant& variant) { return variant.error.empty(); };
  const auto count = static_cast<double>(std::ranges::count_if(variants, works));
  if (count == 0) return state.SkipWithError(variants.front().error.c_str());
  while (state.KeepRunning()) {
    try {
      const std::vector<double> all = visit(workload, limits, count * options.seconds / visits_of(workload));
      const double seconds = all[std::ranges::find_if(variants, works) - variants.begin()];
      state.SetIterationTime(seconds);
      state.counters["useful_flops_per_second"] = workload.useful_flops / seconds;
      state.counters["peak_flops_per_second"] = peak_flops(workload, limits);
      state.counters["share_of_peak"] = workload.useful_flops / seconds / peak_flops(workload, limits);
      for (std::size_t i = 0; i < all.size() && all.size() > 1; ++i)
        state.counters[variants[i].backend + "_seconds"] = works(variants[i]) ? all[i] : 0;
    } catch (const std::exception& error) {
      for (Variant& variant : variants) variant = {.backend = variant.backend, .error = error.what()};
      state.SkipWithError(error.what());
    }
  }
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

// Returns a note for each back end that --all leaves out. One that was asked for by name is an error instead.
std::vector<std::string> keep_usable_backends(Options& options) {
  if (options.all) {
    options.backends = backends::backend_names();
    std::erase_if(options.backends,
                  [](const std::string& name) { return !backends::find_backend(name).has_host_code; });
  }
  std::vector<std::string> notes;
  std::erase_if(options.backends, [&](const std::string& name) {
    try {
      runtime::with_packages({}, backends::find_backend(name).packages);
      return false;
    } catch (const ir::Error& error) {
      if (!options.all) throw;
      notes.push_back(fmt::format("Left out {}: {}", name, error.what()));
      fmt::print(stderr, "{}\n", notes.back());
      return true;
    }
  });
  return notes;
}

int report_errors(const std::vector<Workload>& workloads) {
  int status = 0;
  for (const Workload& workload : workloads) {
    for (const Variant& variant : workload.variants) {
      if (variant.error.empty()) continue;
      fmt::print(stderr, "{}, on {}: {}\n", name_of(workload), variant.backend, variant.error);
      status = 1;
    }
  }
  return status;
}

void require_replaceable_reports(const std::filesystem::path& folder) {
  ir::require_replaceable(folder / "benchmarks.txt", [](std::string_view start) {
    start.remove_prefix(std::min(start.find_first_not_of("0123456789"), start.size()));
    return start.starts_with("One core of ") || start.starts_with(" cores of ");
  });
  ir::require_replaceable(folder / "benchmarks.html", [](std::string_view start) {
    return start.find("<title>tensir benchmarks</title>") != std::string_view::npos;
  });
  std::filesystem::create_directories(folder);
}

}  // namespace

int run(Options options, std::vector<std::string> flags) {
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
  const std::filesystem::path folder = options.directory;
  if (!folder.empty()) require_replaceable_reports(folder);
  std::vector<std::string> notes = keep_usable_backends(options);
  std::vector<Workload> workloads = load_workloads(options);
  Limits limits{.cores = std::min(options.threads, runtime::available_cores())};
  for (Workload& workload : workloads) register_workload(workload, limits, options);
  if (runs_all) {
    fmt::print(stderr, "Compiling {} kernels...\n", workloads.size() * options.backends.size());
    prepare_all(workloads, options);
    fmt::print(stderr, "Timing each for {} s...\n", options.seconds);
  }
  Silent silent;
  const std::size_t matched = benchmark::RunSpecifiedBenchmarks(wants_table ? &silent : nullptr);
  benchmark::Shutdown();

  if (std::ranges::any_of(workloads, was_timed)) {
    notes.insert(notes.begin(), heading(limits, options.threads));
    const std::string text = fmt::format("{}\n\n{}", fmt::join(notes, "\n"), table(workloads, limits));
    if (wants_table) fmt::print("{}", text);
    std::fflush(stdout);
    if (!folder.empty()) {
      ir::write_files(
          {{folder / "benchmarks.txt", text}, {folder / "benchmarks.html", page(workloads, limits, notes)}});
      fmt::print(stderr, "Wrote {}.{{txt,html}}\n", (folder / "benchmarks").string());
    }
  }
  return std::max(report_errors(workloads), matched == 0 ? 1 : 0);
}

}  // namespace tensir::bench
