// From a Module to text that parses back to the same bits.
#pragma once

#include <string>

#include "ir/module.h"

namespace tensir::ir {

// The canonical form, with the comments, aliases and file names that the module was parsed with.
// A module that was built in code, or whose `layout` is cleared, prints with all its data inline.
std::string print_module(const Module& module);

// One function without comments or aliases. Constants and patterns appear by name only.
std::string print_function(const Module& module, const Function& function);

}  // namespace tensir::ir
