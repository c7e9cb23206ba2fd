// Which build of tensir this is.
#pragma once

#include <string>

namespace tensir::runtime {

// The linker's build id of the program or library that holds this code. Moving and stripping keep it.
std::string own_build_id();

}  // namespace tensir::runtime
