// What the commands do differently for --backend kokkos.
#pragma once

#include <string>
#include <vector>

#include "backends/backend.h"
#include "cli/schedule_file.h"
#include "tune/settings.h"

namespace tensir::cli {

// The back end whose kernels a command runs. For kokkos they have the given mappings, or else the usual ones.
backends::Backend backend_to_run(const std::string& name, const std::vector<std::string>& mappings,
                                 const std::vector<std::string>& usual);

// From --part: without it, the part that Kokkos's default space runs.
Part kokkos_part_named(const std::string& name);
// Sets the back end and the compiler that the candidates for that part are built with.
void build_kokkos_part(tune::Settings& settings, Part part);

}  // namespace tensir::cli
