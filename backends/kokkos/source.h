// The source of a Kokkos kernel: the vector code for host spaces, and the functors for a device.
#pragma once

#include <span>
#include <string>
#include <variant>

#include "backends/backend.h"
#include "lower/device/device_form.h"

namespace tensir::backends {

Backend kokkos_backend();

using KokkosVariant = std::variant<lower::Kernel, lower::DeviceKernel>;
// A kernel for a program of runtime/kokkos/program.h. Its device variants run on the default space, whichever
// that is.
std::string kokkos_variants(const ir::Function& function, const std::string& symbol,
                            std::span<const KokkosVariant> variants);

}  // namespace tensir::backends
