// How to compile for a target. cmake/tensirKernels.cmake has the same flags, and a test compares the two.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lower/target.h"

namespace tensir::backends {

// For GCC and Clang. The result runs on every CPU of that kind.
std::vector<std::string> compiler_flags(const lower::Target& target);

// For timing on this CPU: the target's own flags if its code runs here, and else those for this CPU.
std::vector<std::string> flags_to_run_here(const lower::Target& target);

// An emitted source opens with a comment on how to build it for this CPU. This puts in the target's flags.
void name_flags_of(const lower::Target& target, std::string& source);

}  // namespace tensir::backends
