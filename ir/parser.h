// From the text of a program, through its syntax tree, to a verified instance. Each function throws an Error
// at the first mistake, and for a setting that names no parameter.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "ir/module.h"
#include "ir/settings.h"

namespace tensir::ir {

// The names of data files are relative to source.path. Without `read`, they come from the file system.
Module parse_module(Source source, const Settings& settings = {}, const FileReader& read = {});
Module load_module(const std::filesystem::path& path, const Settings& settings = {});
// A setting need only name a parameter of one of the programs.
std::vector<Module> load_modules(const std::vector<std::string>& paths, const Settings& settings);

// The canonical form of what was written, if its instance is valid.
std::string format_source(Source source, const Settings& settings = {}, const FileReader& read = {});

}  // namespace tensir::ir
