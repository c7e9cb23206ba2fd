#include "ir/parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "ir/data_file.h"
#include "ir/files.h"
#include "ir/formatter.h"
#include "ir/instantiate.h"
#include "ir/limits.h"
#include "ir/program_parser.h"

namespace tensir::ir {
namespace {

// A pipe or a device could keep the parser waiting.
std::string read_regular_file(const std::filesystem::path& path) {
  std::error_code left_to_read_file;
  if (std::filesystem::is_other(path, left_to_read_file)) {
    throw Error(fmt::format("cannot read {}: it is not a regular file", path.string()));
  }
  return read_data_file(path);
}

void check_setting_names(std::span<const syntax::Program> programs, const Settings& settings) {
  std::vector<std::string_view> paths;
  std::vector<std::string_view> names;
  for (const syntax::Program& program : programs) {
    paths.emplace_back(program.source->path);
    for (const syntax::Declaration& declaration : program.declarations) {
      if (declaration.name.text.starts_with('$')) names.push_back(declaration.name.text.substr(1));
    }
  }
  for (const auto& [name, value] : settings) {
    if (std::ranges::find(names, name) != names.end()) continue;
    throw Error(fmt::format("there is no parameter {} in {}; {}{}", in_quotes(name), fmt::join(paths, ", "),
                            names.empty() ? "there are none" : "there are: ", fmt::join(names, ", ")));
  }
}

Module instantiate_alone(const syntax::Program& program, const Settings& settings, const FileReader& read) {
  check_setting_names({&program, 1}, settings);
  return instantiate(program, settings, read ? read : read_regular_file);
}

}  // namespace

Module parse_module(Source source, const Settings& settings, const FileReader& read) {
  return instantiate_alone(parse_program(std::move(source)), settings, read);
}

Module load_module(const std::filesystem::path& path, const Settings& settings) {
  return parse_module(read_source(path, limits::program_bytes), settings);
}

std::vector<Module> load_modules(const std::vector<std::string>& paths, const Settings& settings) {
  std::vector<syntax::Program> programs;
  programs.reserve(paths.size());
  for (const std::string& path : paths)
    programs.push_back(parse_program(read_source(path, limits::program_bytes)));
  check_setting_names(programs, settings);
  std::vector<Module> modules;
  modules.reserve(paths.size());
  for (const syntax::Program& program : programs)
    modules.push_back(instantiate(program, settings, read_regular_file));
  return modules;
}

std::string format_source(Source source, const Settings& settings, const FileReader& read) {
  const syntax::Program program = parse_program(std::move(source));
  return format_program(program, instantiate_alone(program, settings, read));
}

}  // namespace tensir::ir
