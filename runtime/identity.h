// What a compiled kernel depends on besides its program, told without starting a process.
#pragma once

#include <string>

#include "runtime/compiler.h"

namespace tensir::runtime {

// The command and the flags, with the size and date of each program that the command may stand for.
std::string identity_of(const Compiler& compiler);

// The linker's build id of the program or library that holds this code. Moving and stripping keep it.
std::string own_build_id();

}  // namespace tensir::runtime
