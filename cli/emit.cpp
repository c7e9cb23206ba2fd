// tensir emit
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "backends/compiler_flags.h"
#include "cli/commands.h"
#include "cli/lowering.h"
#include "cli/outputs.h"
#include "ir/files.h"
#include "ir/parser.h"

namespace tensir::cli {
namespace {

struct Chosen {
  const ir::Module* module = nullptr;
  const ir::Function* function = nullptr;
};

void check_prefix(const std::string& prefix) {
  if (std::ranges::all_of(prefix, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; })) return;
  throw ir::Error(fmt::format("--prefix takes letters, digits and _, not {}", ir::in_quotes(prefix)));
}

std::vector<Chosen> choose_functions(const std::vector<ir::Module>& modules, const EmitOptions& options) {
  if (options.functions.empty() && options.join.empty() && modules.size() == 1)
    return {{modules.data(), &ir::find_function(modules[0], "")}};
  std::vector<std::string> wanted = options.functions;
  for (std::string& name : wanted) name.erase(0, name.starts_with('@') ? 1 : 0);
  std::vector<Chosen> chosen;
  const auto find = [&](const std::string& name) {
    return std::ranges::find_if(chosen, [&](const Chosen& one) { return one.function->name == name; });
  };
  for (const ir::Module& module : modules) {
    for (const ir::Function& function : module.functions) {
      if (!wanted.empty() && std::ranges::find(wanted, function.name) == wanted.end()) continue;
      if (const auto twin = find(function.name); twin != chosen.end()) {
        throw ir::Error(*module.source, function.span,
                        fmt::format("{} defines @{} too; emit the two files apart, each with its own prefix",
                                    twin->module->source->path, function.name));
      }
      chosen.push_back({&module, &function});
    }
  }
  for (const std::string& name : wanted) {
    if (find(name) != chosen.end()) continue;
    if (modules.size() > 1) throw ir::Error(fmt::format("no file has a function {}", ir::in_quotes(name)));
    chosen.push_back({modules.data(), &ir::find_function(modules[0], name)});
  }
  if (chosen.empty()) throw ir::Error(fmt::format("no function in {}", fmt::join(options.files, ", ")));
  return chosen;
}

void check_symbols(const std::vector<Chosen>& chosen, const backends::Backend& backend) {
  std::map<std::string, std::string> owners;
  for (const Chosen& one : chosen) {
    for (const std::string& ending : backend.symbol_endings)
      owners.emplace(one.function->name + ending, one.function->name);
  }
  for (const auto& [module, function] : chosen) {
    const auto owner = owners.find(function->name);
    if (owner == owners.end()) continue;
    throw ir::Error(
        *module->source, function->span,
        fmt::format("the kernel of @{} has a symbol of this name; rename one of the two", owner->second));
  }
}

std::string schedule_path(const EmitOptions& options, const ir::Function& function) {
  if (options.schedules.empty()) return options.schedule;
  const auto path = std::filesystem::path(options.schedules) / (function.name + ".schedule");
  return std::filesystem::exists(std::filesystem::symlink_status(path)) ? path.string() : "";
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
  const backends::Backend& backend = backends::find_backend(options.backend);
  const lower::Target& target = target_named(options.target);
  const std::vector<ir::Module> modules = ir::load_modules(options.files, options.settings);
  std::vector<std::filesystem::path> inputs;
  for (const ir::Module& module : modules) {
    inputs.emplace_back(module.source->path);
    inputs.insert(inputs.end(), module.data_files.begin(), module.data_files.end());
  }

  const std::vector<Chosen> chosen = choose_functions(modules, options);
  check_symbols(chosen, backend);
  const std::filesystem::path directory = options.directory;
  std::vector<ir::OutputFile> outputs;  // a source, then its header
  for (const auto& [module, function] : chosen) {
    const std::string path = schedule_path(options, *function);
    if (!path.empty()) inputs.emplace_back(path);
    const lower::Schedule schedule = schedule_from(path, backend, *module, *function, target, options.items);
    const std::string symbol = options.prefix + function->name;
    backends::Emitted emitted = backend.emit(*module, *function, schedule, target, symbol);
    if (!options.target.empty()) backends::name_flags_of(target, emitted.source);
    if (options.join.empty() || outputs.empty()) {
      const std::string stem = options.join.empty() ? symbol : options.join;
      outputs.push_back({directory / (stem + ".cpp"), emitted.source});
      outputs.push_back({directory / (stem + ".h"), emitted.header});
    } else {
      outputs[0].contents += "\n" + emitted.source;
      outputs[1].contents += "\n" + emitted.header;
    }
  }
  for (const ir::OutputFile& output : outputs) require_replaceable_code(output.path);
  if (!options.depfile.empty()) {
    require_replaceable_depfile(options.depfile);
    outputs.push_back({options.depfile, dependency_rule(outputs[0].path, inputs)});
  }
  ir::write_files(outputs);
  return 0;
}

}  // namespace tensir::cli
