// The flags of tensir-bench.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>

#include "backends/backend.h"
#include "bench/ahead_of_time.h"
#include "bench/model_check.h"
#include "bench/run.h"
#include "ir/termination.h"
#include "runtime/threads.h"

namespace {

using tensir::bench::Options;

std::vector<std::string> own_workloads() {
  std::vector<std::string> files;
  for (const char* instance : {"N=4,T=f64,W=8", "N=6,T=f64,W=8", "N=4,T=f32,W=16", "N=6,T=f32,W=16",
                               "N=4,T=f64,W=1", "N=6,T=f64,W=1", "N=4,T=f32,W=1", "N=6,T=f32,W=1"})
    files.push_back(std::string(TENSIR_EXAMPLES_DIR "/ader_dg.tir:") + instance);
  files.emplace_back(TENSIR_WORKLOADS_DIR "/small.tir");
  files.emplace_back(TENSIR_WORKLOADS_DIR "/large.tir");
  return files;
}

void add_flags(CLI::App& app, Options& options) {
  app.add_option("files", options.files,
                 "Programs, each with any settings of its own, as F.tir:N=6,T=f32; without any, the ADER-DG "
                 "example, small.tir and large.tir")
      ->type_name("F.tir");
  app.add_option_function<std::vector<std::string>>(
         "--set",
         [&](const std::vector<std::string>& words) { options.settings = tensir::ir::parse_settings(words); },
         "A parameter's value in place of its default, as N=6 or T=f32")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  app.add_option("--func", options.functions, "Only these functions")
      ->type_name("NAME,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--items", options.items, "The items in all")
      ->check(CLI::Range(1, 1 << 30))
      ->capture_default_str();
  app.add_option("--items-per-call", options.items_per_call, "The items in each call; all by default")
      ->check(CLI::Range(1, 1 << 30));
  app.add_option("--schedules", options.schedules,
                 "Use DIR/F/NAME.schedule or DIR/NAME.schedule where it exists")
      ->check(CLI::ExistingDirectory);
  app.add_option("--baseline", options.baselines, "A shared library to time beside ours, one for each file")
      ->type_name("LIBRARY,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--backend", options.backends, "The back ends to time side by side; cpu by default")
      ->type_name("NAME,...")
      ->check(CLI::IsMember(tensir::backends::backend_names()))
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_flag("--all", options.all, "Every back end that is installed, on our own workloads and the files")
      ->excludes("--backend", "--baseline");
  app.add_option("--threads", options.threads, "The threads of each call; it is timed on one thread too")
      ->check(CLI::Range(1, tensir::runtime::most_threads))
      ->capture_default_str();
  app.add_option("-o,--output", options.directory,
                 "Write the table as benchmarks.txt, and with charts as benchmarks.html")
      ->type_name("DIR")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  app.add_option("--target", options.target,
                 "Generate code for avx512, avx512-intel, avx2, sse2 or neon, or for a GPU")
      ->type_name("NAME");
  app.add_option("--seconds", options.seconds, "The time spent timing each kernel")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
      ->check(CLI::Range(0.001, 3600.0))
      ->capture_default_str();
  app.add_flag("--no-verify", options.skip_verification, "Do not compare the results with the interpreter's");
  app.add_option("--ahead-of-time", options.ahead_of_time,
                 "Write programs that time device schedules on another machine, "
                 "on 100000 items by default")
      ->type_name("DIR");
  app.add_option("--device-schedules", options.device_schedules,
                 "How many of each mapping are timed on a device")
      ->check(CLI::Range(0, 100))
      ->capture_default_str();
  app.add_flag("--model")
      ->description("Time nothing, but compare the cost model with the tuning logs beside the schedules")
      ->needs("--schedules");
  app.allow_extras();
  app.footer("Google Benchmark's flags work too, such as --benchmark_filter=REGEX and --benchmark_out=FILE.");
}

}  // namespace

int main(int argc, char** argv) try {
  tensir::ir::clean_up_on_signals();
  CLI::App app("Times emitted kernels against the FMA peak, and against each other.", "tensir-bench");
  Options options;
  add_flags(app, options);
  CLI11_PARSE(app, argc, argv);
  if (options.files.empty() || options.all) {
    const std::vector<std::string> own = own_workloads();
    options.files.insert(options.files.begin(), own.begin(), own.end());
  }
  const bool checks_model = app.count("--model") > 0;
  const bool is_on_device =
      !options.ahead_of_time.empty() || std::ranges::any_of(options.backends, [](const std::string& name) {
        return !tensir::backends::find_backend(name).has_host_code;
      });
  if ((checks_model || is_on_device) && !app.remaining().empty())
    return app.exit(CLI::ExtrasError(app.remaining()));
  if (checks_model) {
    std::fputs(tensir::bench::check_model(options).c_str(), stdout);
    return 0;
  }
  if (is_on_device) {
    if (app.count("--items") == 0) options.items = 100000;
    if (app.count("--backend") == 0) options.backends = {"kokkos"};
    if (options.ahead_of_time.empty()) return tensir::bench::time_on_device(options);
    tensir::bench::write_benchmark_programs(options);
    return 0;
  }
  return tensir::bench::run(options, app.remaining());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
