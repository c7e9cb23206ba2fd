// Small C++ functions that stand between the runner and a kernel, with the kernel's own C interface.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "ir/module.h"

namespace tensir::conformance {

// Defines tensir_<name>, which calls tensir_<function.name> in another library.
std::string forwarding_shim(const ir::Function& function, const std::string& name,
                            const std::filesystem::path& library);

// Defines tensir_<name>, which calls tensir_<callee> on items whose numbers are higher by `skip`, and moves
// each group's pointer back by as many items. So offsets are huge, and yet the memory is small.
std::string skipping_shim(const ir::Function& function, const std::string& name, const std::string& callee,
                          std::int64_t skip);

}  // namespace tensir::conformance
