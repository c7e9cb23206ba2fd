// What the commands do differently for a back end with device code.
#pragma once

#include <string>
#include <vector>

#include "backends/backend.h"
#include "cli/schedule_file.h"
#include "tune/settings.h"

namespace tensir::cli {

// From --target, for a command that builds its kernels. With kokkos, the GPU follows the installation's.
lower::Target target_to_run(const std::string& backend, const std::string& names);

// The back end whose kernels a command runs. With device code they have the given mappings, or else those of
// the usual ones that it has.
backends::Backend backend_to_run(const std::string& name, const lower::Target& target,
                                 const std::vector<std::string>& mappings, std::vector<std::string> usual);

// From --part: without it, the part that the back end runs by default.
Part part_named(const backends::Backend& backend, const std::string& name);
// Sets the back end and the compiler that the candidates for that part are built with.
void build_part(tune::Settings& settings, Part part);

}  // namespace tensir::cli
