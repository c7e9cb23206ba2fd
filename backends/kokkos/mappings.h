// Kokkos kernels for tensir's own runs, in which any mapping can be forced on the default space.
#pragma once

#include <string>
#include <vector>

#include "backends/backend.h"
#include "lower/device/device_form.h"

namespace tensir::backends {

// `host` is the vector code, and `device` the schedule's device part. `thread` and `team` are the default
// device parts with those mappings.
inline const std::vector<std::string> mapping_names{"host", "device", "thread", "team"};

// Emits the kernels of a program, as in runtime/kokkos/program.h, with a variant for each mapping.
Backend kokkos_program_backend(const std::vector<std::string>& mappings);

// Throws an ir::Error if the race checker objects.
lower::DeviceKernel race_free_kernel(const ir::Module& module, const ir::Function& function,
                                     const lower::Schedule& schedule);

}  // namespace tensir::backends
