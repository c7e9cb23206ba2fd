// The packages that an emitted source may need, and how to build with them. packages.cpp lists them.
#pragma once

#include <string>
#include <vector>

#include "runtime/compiler.h"

namespace tensir::runtime {

// The compiler, with the flags and libraries of these packages. A package may also replace the command, and
// may take a value, as in cuda-program=sm_90.
// Throws an ir::Error that says what to install, if one is missing. Thread-safe, and quick after the first
// call.
Compiler with_packages(Compiler compiler, const std::vector<std::string>& packages);

}  // namespace tensir::runtime
