#include "bench/ahead_of_time.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "backends/device/program_backend.h"
#include "bench/gemm_chain.h"
#include "bench/prepare.h"
#include "conformance/recording.h"
#include "lower/lower.h"
#include "plan/device/planner.h"
#include "runtime/device/limits.h"
#include "runtime/device/program.h"
#include "runtime/kokkos/installation.h"
#include "runtime/packages.h"
#include "runtime/process.h"
#include "runtime/scratch_folder.h"

namespace tensir::bench {
namespace {

constexpr std::string_view device_bench_text =
#include "bench/device_bench.inc"
    ;

constexpr std::int64_t checked_items = 5;
constexpr double most_checked_flops = 2e8;

struct DeviceBuild {
  backends::Backend backend;
  lower::Target target;
};

struct Entrants {
  std::vector<std::string> labels;
  std::vector<backends::KernelVariant> variants;
};

// The tuned device part, if there is one, and then each mapping's sketches as the planner ranks them.
Entrants entrants_for(const Workload& workload, const DeviceBuild& build, const Options& options) {
  const ir::Module& module = *workload.module;
  const ir::Function& function = *workload.function;
  const lower::Target& target = build.target;
  const lower::Device& device = device_for(build.backend, target);
  std::optional<lower::Schedule> tuned = tuned_schedule(workload, workload.variants.front(), options);
  const lower::Schedule schedule =
      tuned ? *tuned : build.backend.default_schedule(module, function, target, workload.items);
  Entrants entrants;
  if (build.backend.has_host_code && !runtime::find_kokkos().has_device)
    entrants = {{"host"}, {lower::lower(module, function, schedule, target)}};
  std::set<std::string> known;
  const auto enter = [&](const std::string& label, const lower::Schedule& candidate) {
    if (!known.insert(lower::to_text(candidate)).second) return;
    entrants.labels.push_back(label);
    entrants.variants.emplace_back(backends::race_free_kernel(module, function, candidate, device));
  };
  if (!schedule.device_steps.empty()) enter("tuned", schedule);
  enter("default", plan::DevicePlanner(module, function, schedule, device).schedule({}));
  for (const lower::Mapping mapping : {lower::Mapping::team, lower::Mapping::thread}) {
    plan::DevicePlanner planner(module, function, schedule, device, mapping);
    for (int sketch = 0; sketch < std::min(planner.sketches(), options.device_schedules); ++sketch) {
      enter(fmt::format("{} {}", mapping == lower::Mapping::team ? "team" : "thread", sketch + 1),
            planner.schedule({sketch}));
    }
  }
  return entrants;
}

// Returns the kernel's source. The record is what bench_kernel() in device_bench.inc reads.
std::string add_workload(runtime::Record& record, const Workload& workload, const std::string& symbol,
                         const DeviceBuild& build, const Options& options) {
  const ir::Module& module = *workload.module;
  const ir::Function& function = *workload.function;
  const bool has_group = ir::has_group(function);
  const auto flops = static_cast<double>(lower::useful_flops(module, function));
  record.text(name_of(workload)).integer(workload.precision == ir::ScalarType::f32 ? 1 : 0);
  record.integer(has_group ? workload.items : 0).real(flops);
  record.real(static_cast<double>(lower::compulsory_bytes(module, function)));
  const Entrants entrants = entrants_for(workload, build, options);
  record.integer(std::ssize(entrants.labels));
  for (const std::string& label : entrants.labels) record.text(label);

  const bool is_checked = !options.skip_verification && flops <= most_checked_flops;
  const interp::Trials trials =
      is_checked ? interp::make_trials(module, function, {}, {.replace_constants = false}) : interp::Trials{};
  record.integer(std::ssize(trials.trials));
  for (const interp::Trial& trial : trials.trials) conformance::record_trial(record, symbol, function, trial);
  record.call(symbol, runtime::signature_of(function),
              interp::plain_call(function, {}, std::min(workload.items, plan::default_items)));

  const std::optional<GemmChain> chain = flops <= most_checked_flops
                                             ? gemm_chain(module, function, has_group ? checked_items : 1)
                                             : std::nullopt;
  record.list(chain ? chain->calls : std::vector<BatchedCall>{});
  if (chain) conformance::record_trial(record, "cublas", chain->function, chain->trial);
  return backends::program_source(build.backend, function, symbol, entrants.variants);
}

DeviceBuild device_build(const Options& options) {
  const backends::Backend& backend = backends::find_backend(options.backends.front());
  if (options.backends.size() > 1 || backend.device == nullptr)
    throw ir::Error("device code is timed for one back end at a time: kokkos, cuda, hip or sycl");
  lower::Target target = lower::target_named(options.target);
  if (target.device == nullptr && backend.has_host_code)
    target.device = lower::device_named(runtime::find_kokkos().gpu);
  return {backends::program_backend(backend, {"device"}, target), target};
}

void write_programs(const Options& options, const std::filesystem::path& folder) {
  const DeviceBuild build = device_build(options);
  const runtime::Compiler compiler = runtime::with_packages({}, build.backend.packages);
  const std::vector<Workload> workloads = load_workloads(options);
  std::vector<runtime::CarriedProgram> programs;
  for (auto workload = workloads.begin(); workload != workloads.end();) {
    fmt::print(stderr, "Compiling {}...\n", workload->file.string());
    std::string source = fmt::format("{}{}", runtime::space_probes(), device_bench_text);
    runtime::Record record;
    record.real(options.seconds);
    for (const auto first = workload; workload != workloads.end() && workload->module == first->module;
         ++workload)
      source += add_workload(record, *workload, fmt::format("k{}", workload - first), build, options);
    programs.push_back(
        {fmt::format("bench{}", programs.size()), runtime::compile(source, compiler), record.bytes()});
  }
  runtime::write_carried_folder(folder, programs, compiler);
}

}  // namespace

int time_on_device(const Options& options) {
  constexpr double one_day = 24 * 3600;
  const runtime::ScratchFolder scratch;
  write_programs(options, scratch.path());
  const runtime::ProcessResult result =
      runtime::run_process({scratch.path() / "run"}, {.time_limit = one_day});
  fmt::print("{}", result.output);
  fmt::print(stderr, "{}", result.errors);
  return result.exit_status == 0 ? 0 : 1;
}

void write_benchmark_programs(const Options& options) {
  runtime::require_carried_folder(options.ahead_of_time);
  write_programs(options, options.ahead_of_time);
  fmt::print("Wrote {0}. Carry the folder to where it is to run, and start {0}/run.\n",
             options.ahead_of_time);
}

}  // namespace tensir::bench
