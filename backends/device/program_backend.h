// Kernels for tensir's own runs on a device, which make up a program as in runtime/device/program.h.
#pragma once

#include <span>

#include "backends/backend.h"
#include "backends/device/mappings.h"

namespace tensir::backends {

// For a back end that has device code: emits a variant of each kernel for each mapping, and names the package
// that builds them for the target. Throws an ir::Error for a mapping or a GPU that it does not have.
Backend program_backend(Backend backend, const std::vector<std::string>& mappings,
                        const lower::Target& target);

// The source of one kernel of such a program.
std::string program_source(const Backend& backend, const ir::Function& function, const std::string& symbol,
                           std::span<const KernelVariant> variants);

}  // namespace tensir::backends
