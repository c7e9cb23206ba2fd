// The source of a Kokkos kernel: the vector code for host spaces, and the functors for a device.
#pragma once

#include <span>
#include <string>

#include "backends/backend.h"
#include "backends/device/mappings.h"

namespace tensir::backends {

Backend kokkos_backend();

// A kernel for a program of runtime/device/program.h. Its device variants run on the default space, whichever
// that is.
std::string kokkos_variants(const ir::Function& function, const std::string& symbol,
                            std::span<const KernelVariant> variants);

}  // namespace tensir::backends
