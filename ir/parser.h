// From the text of a program to a Module.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "ir/module.h"

namespace tensir::ir {

// Resolves names and reads the data files that the program names, relative to source.path.
// The result is not yet verified. Throws an Error at the first mistake.
Module parse_module(Source source);

// The same, with the bytes of data files from `read`, which throws an Error for one that it lacks.
using FileReader = std::function<std::string(const std::filesystem::path&)>;
Module parse_module(Source source, const FileReader& read);

// Reads, parses and verifies.
Module load_module(const std::filesystem::path& path);

}  // namespace tensir::ir
