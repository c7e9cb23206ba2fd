// Calls of BLIS, Eigen and LIBXSMM as C++.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "lower/vector/vector_form.h"

namespace tensir::backends {

// The libraries that the kernel calls, by name.
std::vector<std::string> called_libraries(const lower::Kernel& kernel);
// What the calls need before them, outside any namespace and any pragma.
std::string library_definitions(const lower::Kernel& kernel);
// Lines for a C comment, that say how to build with the libraries.
std::string library_instructions(const lower::Kernel& kernel);

// One statement. `variables` are the names of A, B, C, alpha and beta; the last two are empty for literals.
std::string library_call(const lower::GemmShape& shape, const std::array<std::string, 5>& variables);

}  // namespace tensir::backends
