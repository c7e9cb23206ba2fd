#include "bench/workload.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/parser.h"
#include "runtime/batch.h"
#include "tune/timed_shape.h"

namespace tensir::bench {
namespace {

constexpr double cache_bytes = 32 << 20;

bool is_wanted(const ir::Function& function, const Options& options) {
  return options.functions.empty() || std::ranges::count(options.functions, function.name) > 0;
}

}  // namespace

std::string name_of(const Workload& workload) {
  return workload.file.stem().string() + "/" + workload.function->name;
}

double peak_flops(const Workload& workload, const Limits& limits) {
  return workload.precision == ir::ScalarType::f32 ? limits.f32_flops : limits.f64_flops;
}

std::vector<Workload> load_workloads(const Options& options) {
  if (!options.baselines.empty() && options.baselines.size() != options.files.size()) {
    throw ir::Error(fmt::format("give one --baseline for each of the {} files, not {}", options.files.size(),
                                options.baselines.size()));
  }
  std::vector<ir::Module> modules = ir::load_modules(options.files, options.settings);
  std::vector<Workload> workloads;
  for (std::size_t i = 0; i < options.files.size(); ++i) {
    Workload workload{options.files[i], std::make_shared<ir::Module>(std::move(modules[i]))};
    if (!options.baselines.empty()) workload.baseline.emplace(options.baselines[i]);
    workload.threads = options.threads;
    for (const std::string& backend : options.backends) workload.variants.push_back({backend});
    for (const ir::Function& function : workload.module->functions) {
      if (!is_wanted(function, options)) continue;
      workload.function = &function;
      workload.items = ir::has_group(function) ? options.items : 1;
      workload.items_per_call =
          options.items_per_call == 0 ? workload.items : std::min(options.items_per_call, workload.items);
      workload.exceeds_cache =
          runtime::batch_bytes(runtime::signature_of(function), workload.items) > cache_bytes;
      workload.precision = tune::peak_type_of(function);
      workloads.push_back(workload);
    }
  }
  for (const std::string& name : options.functions) {
    if (std::ranges::none_of(workloads, [&](const Workload& w) { return w.function->name == name; })) {
      throw ir::Error(fmt::format("no file has a function @{}", name));
    }
  }
  return workloads;
}

}  // namespace tensir::bench
