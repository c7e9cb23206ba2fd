// tensir emit
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <deque>
#include <map>
#include <set>

#include "backends/compiler_flags.h"
#include "backends/device/stream_backends.h"
#include "backends/family/fortran_module.h"
#include "cli/commands.h"
#include "cli/family.h"
#include "cli/lowering.h"
#include "cli/outputs.h"
#include "ir/checked.h"
#include "ir/files.h"

namespace tensir::cli {
namespace {

void check_prefix(const std::string& prefix) {
  if (std::ranges::all_of(prefix, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; })) return;
  throw ir::Error(fmt::format("--prefix takes letters, digits and _, not {}", ir::in_quotes(prefix)));
}

// One function, in all instances.
struct FunctionFamily {
  Kernel first;
  std::string name;  // with the prefix
  std::vector<backends::Lookup> lookups;
  std::vector<std::string> schedules;      // for each instance, a path or nothing
  std::vector<backends::Emitted> kernels;  // for each instance
};

std::string schedule_path(const EmitOptions& options, const Instance& instance,
                          const ir::Function& function) {
  if (options.checked) return "";  // no schedule knows the tests
  if (options.schedules.empty()) return options.schedule;
  const std::filesystem::path folder = options.schedules;
  for (const auto& path : {schedule_of_instance(folder, instance, function),
                           folder / (function.name + instance.suffix + ".schedule")}) {
    if (std::filesystem::exists(std::filesystem::symlink_status(path))) return path;
  }
  return "";
}

FunctionFamily plan_function(const EmitOptions& options, const std::vector<Instance>& instances,
                             std::size_t position) {
  const Kernel& first = instances.front().kernels[position];
  FunctionFamily family{first, options.prefix + first.function->name};
  family.kernels.resize(instances.size());
  for (const Instance& instance : instances)
    family.schedules.push_back(schedule_path(options, instance, *first.function));
  if (options.lists.empty() && !options.fortran) return family;

  backends::Lookup lookup{.name = family.name, .has_group = ir::has_group(*first.function)};
  for (std::size_t key = 0; key < instances.front().set.size(); ++key) lookup.keys.push_back(key);
  for (const Instance& instance : instances) {
    const auto& [module, function] = instance.kernels[position];
    lookup.entries.push_back(
        backends::entry_for(*module, *function, family.name + instance.suffix, instance.set));
    // The caller passes a status only with a stream, and no extents beside Views.
    std::vector<algebra::Parameter>& arguments = lookup.entries.back().arguments;
    if (function->measured && backends::find_backend(options.backend).has_host_code)
      arguments.resize(
          arguments.size() - 1 -
          (backends::find_backend(options.backend).has_c_interface ? 0 : function->measured->size()));
  }
  family.lookups = backends::with_one_for_each_type(lookup);
  return family;
}

void check_symbols(const std::vector<FunctionFamily>& families, const std::vector<Instance>& instances,
                   const backends::Backend& backend) {
  std::map<std::string, const Kernel*> owners;
  const auto take = [&](const std::string& symbol, const Kernel& kernel) {
    const auto [owner, is_new] = owners.emplace(symbol, &kernel);
    if (is_new) return;
    throw ir::Error(*kernel.module->source, kernel.function->span,
                    fmt::format("the kernel of @{} has the symbol tensir_{} too; rename one of the two",
                                owner->second->function->name, symbol));
  };
  for (const FunctionFamily& family : families) {
    for (const Instance& instance : instances) {
      take(family.name + instance.suffix, family.first);
      for (const std::string& ending : backend.symbol_endings)
        take(family.name + instance.suffix + ending, family.first);
    }
    for (const backends::Lookup& lookup : family.lookups) {
      for (const std::string& name : backends::names_of(lookup)) take(name, family.first);
    }
  }
}

void emit_kernels(const EmitOptions& options, const backends::Backend& backend,
                  const std::vector<Instance>& instances, std::vector<FunctionFamily>& families) {
  const lower::Target target = lower::target_named(options.target);
  for_each_at_once(instances.size() * families.size(), [&](std::size_t job) {
    const std::size_t index = job / families.size();
    const Instance& instance = instances[index];
    FunctionFamily& family = families[job % families.size()];
    const Kernel& kernel = instance.kernels[job % families.size()];
    try {
      const lower::Schedule schedule = schedule_from(family.schedules[index], backend, *kernel.module,
                                                     *kernel.function, target, options.items);
      backends::Emitted& emitted = family.kernels[index];
      emitted =
          backend.emit(*kernel.module, *kernel.function, schedule, target, family.name + instance.suffix);
      if (!options.target.empty()) backends::name_flags_of(target, emitted.source);
    } catch (const ir::Error& error) {
      if (instance.set.empty()) throw;
      throw error.followed_by(ir::Error("in " + describe(instance, *kernel.function)));
    }
  });
}

// STEM.cpp comes first. With several instances it holds only the lookups, and each has a source of its own.
std::vector<ir::OutputFile> files_for(std::span<const FunctionFamily> families, const std::string& stem,
                                      const std::vector<Instance>& instances, const EmitOptions& options,
                                      const backends::Backend& backend) {
  const auto append = [](std::string& file, const std::string& text) {
    file += (file.empty() ? "" : "\n") + text;
  };
  std::string header;
  std::vector<std::string> sources(instances.size());
  std::vector<backends::Lookup> lookups;
  for (const FunctionFamily& family : families) {
    for (std::size_t index = 0; index < instances.size(); ++index) {
      append(header, family.kernels[index].header);
      append(sources[index], family.kernels[index].source);
    }
    lookups.insert(lookups.end(), family.lookups.begin(), family.lookups.end());
  }
  std::string tables;
  for (const backends::Lookup& lookup : lookups) {
    const backends::Emitted emitted = backend.emit_lookup(lookup);
    header += emitted.header;
    tables += emitted.source;
  }
  std::string main_source = instances.size() == 1 ? sources.front() : "";
  // A source needs no other file, so it repeats the declarations that its tables need.
  if (!lookups.empty()) {
    append(main_source, backend.has_c_interface ? header : header.substr(0, header.find('\n') + 1));
    main_source += tables;
  }

  const std::filesystem::path folder = options.directory;
  std::vector<ir::OutputFile> files{{folder / (stem + ".cpp"), main_source},
                                    {folder / (stem + ".h"), header}};
  for (std::size_t index = 0; instances.size() > 1 && index < instances.size(); ++index)
    files.push_back({folder / (stem + instances[index].suffix + ".cpp"), std::move(sources[index])});
  if (options.fortran) files.push_back({folder / (stem + ".f90"), backends::fortran_module(stem, lookups)});
  return files;
}

std::vector<std::filesystem::path> inputs_of(const std::vector<Instance>& instances,
                                             const std::vector<FunctionFamily>& families) {
  std::vector<std::filesystem::path> inputs;
  std::set<std::string> seen{""};
  const auto add = [&](const std::string& path) {
    if (seen.insert(path).second) inputs.emplace_back(path);
  };
  for (const Instance& instance : instances) {
    for (const ir::Module& module : instance.modules) {
      add(module.source->path);
      std::ranges::for_each(module.data_files, add);
    }
  }
  for (const FunctionFamily& family : families) std::ranges::for_each(family.schedules, add);
  return inputs;
}

// As Make, Ninja and CMake read it.
std::string dependency_rule(const std::filesystem::path& output,
                            const std::vector<std::filesystem::path>& inputs) {
  const auto escaped = [](const std::filesystem::path& path) {
    std::string text;
    for (const char c : path.string()) {
      if (c == ' ' || c == '#') text += '\\';
      if (c == '$') text += '$';
      text += c;
    }
    return text;
  };
  std::string rule = escaped(output) + ":";
  std::string empty_rules;  // lest Make stop at an input that has been renamed
  // Links are resolved, since build tools take `link/..` for nothing.
  for (const std::filesystem::path& input : inputs) {
    const std::filesystem::path folder = std::filesystem::absolute(input).parent_path();
    const std::string name = escaped(std::filesystem::weakly_canonical(folder) / input.filename());
    rule += " \\\n  " + name;
    empty_rules += name + ":\n";
  }
  return rule + "\n" + empty_rules;
}

}  // namespace

int emit(const EmitOptions& options) {
  check_prefix(options.prefix);
  const backends::Backend& named = backends::find_backend(options.backend);
  const backends::Backend backend = options.masked ? backends::with_mask(named) : named;
  if (options.fortran && backend.device != nullptr)
    throw ir::Error(
        fmt::format("--fortran needs a C interface for the CPU, which the back end {} lacks", backend.name));
  std::vector<Instance> instances = load_family(options.files, options.lists, options.functions);
  std::deque<ir::Function> checked;
  for (Instance& instance : instances) {
    for (Kernel& kernel : instance.kernels) {
      if (options.checked)
        kernel.function = &checked.emplace_back(ir::checked(*kernel.module, *kernel.function));
    }
  }
  if (instances.size() > 1 && !options.schedule.empty())
    throw ir::Error("--schedule is for one instance; for several, give a folder with --schedules");
  // This throws unless the file has just one function.
  if (options.functions.empty() && options.join.empty() && options.files.size() == 1)
    ir::find_function(instances.front().modules.front(), "");

  std::vector<FunctionFamily> families;
  for (std::size_t position = 0; position < instances.front().kernels.size(); ++position)
    families.push_back(plan_function(options, instances, position));
  check_symbols(families, instances, backend);
  emit_kernels(options, backend, instances, families);

  std::vector<ir::OutputFile> outputs;
  const std::size_t per_file = options.join.empty() ? 1 : families.size();
  for (std::size_t first = 0; first < families.size(); first += per_file) {
    const std::string& stem = options.join.empty() ? families[first].name : options.join;
    std::vector<ir::OutputFile> files =
        files_for(std::span(families).subspan(first, per_file), stem, instances, options, backend);
    std::ranges::move(files, std::back_inserter(outputs));
  }
  std::set<std::filesystem::path> paths;
  for (const ir::OutputFile& output : outputs) {
    require_replaceable_code(output.path);
    if (!paths.insert(output.path).second)
      throw ir::Error(
          fmt::format("two functions would write {}; rename one, or use --join", output.path.string()));
  }
  if (!options.depfile.empty()) {
    require_replaceable_depfile(options.depfile);
    outputs.push_back({options.depfile, dependency_rule(outputs[0].path, inputs_of(instances, families))});
  }
  ir::write_files(outputs);
  return 0;
}

}  // namespace tensir::cli
