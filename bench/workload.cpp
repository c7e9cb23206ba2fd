#include "bench/workload.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "ir/parser.h"
#include "ir/program_parser.h"
#include "runtime/batch.h"
#include "tune/timed_shape.h"

namespace tensir::bench {
namespace {

constexpr double cache_bytes = 32 << 20;

struct Instance {
  std::filesystem::path name;  // tells its rows and its schedules from those of the file's other instances
  std::shared_ptr<const ir::Module> module;
};

constexpr std::string_view before_settings = ".tir:";

bool has_own_settings(const std::string& file) {
  return file.find(before_settings) != std::string::npos && !std::filesystem::exists(file);
}

// F.tir:N=4,T=f32 is named F_N4_Tf32.tir.
Instance load_with_own_settings(const std::string& file) {
  const std::size_t colon = file.rfind(before_settings) + before_settings.size() - 1;
  std::vector<std::string> assignments;
  std::istringstream list(file.substr(colon + 1));
  for (std::string assignment; std::getline(list, assignment, ',');) assignments.push_back(assignment);
  const ir::Settings settings = ir::parse_settings(assignments);
  std::filesystem::path path = file.substr(0, colon);
  const auto module = std::make_shared<ir::Module>(ir::load_module(path, settings));
  std::string name = path.stem();
  for (const auto& [parameter, value] : settings) name += fmt::format("_{}{}", parameter, value);
  return {path.replace_filename(name + ".tir"), module};
}

std::vector<Instance> load_instances(const Options& options) {
  std::vector<std::string> others = options.files;
  std::erase_if(others, has_own_settings);
  if (others.empty() && !options.settings.empty())
    throw ir::Error("--set applies to none of the files, since each has settings of its own");
  std::vector<ir::Module> modules = ir::load_modules(others, options.settings);
  auto next = modules.begin();
  std::vector<Instance> instances;
  instances.reserve(options.files.size());
  for (const std::string& file : options.files) {
    instances.push_back(has_own_settings(file)
                            ? load_with_own_settings(file)
                            : Instance{file, std::make_shared<ir::Module>(std::move(*next++))});
  }
  return instances;
}

// The functions that are asked for; or else all but those that are parts of another.
std::vector<const ir::Function*> wanted_functions(const ir::Module& module, const Options& options) {
  std::set<std::string, std::less<>> called;
  const ir::syntax::Program program = ir::parse_program(*module.source);
  for (const ir::syntax::Declaration& declaration : program.declarations) {
    const auto* function = std::get_if<ir::syntax::Function>(&declaration.declared);
    if (function == nullptr) continue;
    for_each_written(function->body, [&](const ir::syntax::Instruction& instruction) {
      if (instruction.kind == ir::syntax::Instruction::Kind::call)
        called.emplace(instruction.word.text.substr(1));
    });
  }
  std::vector<const ir::Function*> wanted;
  for (const ir::Function& function : module.functions) {
    if (options.functions.empty() ? !called.contains(function.name)
                                  : std::ranges::count(options.functions, function.name) > 0)
      wanted.push_back(&function);
  }
  return wanted;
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
  const std::vector<Instance> instances = load_instances(options);
  std::vector<Workload> workloads;
  for (std::size_t i = 0; i < instances.size(); ++i) {
    Workload workload{instances[i].name, instances[i].module};
    if (!options.baselines.empty()) workload.baseline.emplace(options.baselines[i]);
    workload.threads = options.threads;
    for (const std::string& backend : options.backends) workload.variants.push_back({backend});
    for (const ir::Function* wanted : wanted_functions(*workload.module, options)) {
      const ir::Function& function = *wanted;
      workload.function = wanted;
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
