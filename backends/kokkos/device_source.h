// The device form as Kokkos functors, and the function that launches them.
#pragma once

#include <string>

#include "lower/device/device_form.h"

namespace tensir::backends {

// Needs <Kokkos_Core.hpp> before it, and C++17. Any number of texts whose names differ can be joined into one
// file. With N for kernel.name, the namespace Tensir_N_device gets two templates for any execution space:
//
//   size_t workspace_bytes(const Space& space, int64_t count);
//   void launch(const Space& space, void* workspace, [int64_t first, int64_t count,] ...);
//
// The bytes grow with the count, up to a bound, and are 0 if kernel.workspace_bytes is. launch() neither
// fences nor allocates. Its arguments are those of the C interface, in the space's memory; so is the
// workspace, which is aligned to 8 bytes or more and is in use until the launches end.
std::string device_source(const lower::DeviceKernel& kernel);

}  // namespace tensir::backends
