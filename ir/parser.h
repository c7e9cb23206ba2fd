// From the text of a program to a Module.
#pragma once

#include <filesystem>

#include "ir/module.h"

namespace tensir::ir {

// Resolves names and reads the data files that the program names, relative to source.path.
// The result is not yet verified. Throws an Error at the first mistake.
Module parse_module(Source source);

// Reads, parses and verifies.
Module load_module(const std::filesystem::path& path);

}  // namespace tensir::ir
