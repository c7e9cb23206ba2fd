// From an instance to a program without parameters, calls or expressions that means the same, bit for bit.
#pragma once

#include <string>

#include "ir/module.h"

namespace tensir::ir {

// With all its data inline.
std::string print_module(const Module& module);

// Constants and patterns appear by name only.
std::string print_function(const Module& module, const Function& function);

}  // namespace tensir::ir
