// What the commands do differently for --backend kokkos.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "cli/commands.h"
#include "tune/tuner.h"

namespace tensir::cli {

// The back end whose kernels a command runs. For kokkos they have the given mappings, or else the usual ones.
backends::Backend backend_to_run(const std::string& name, const std::vector<std::string>& mappings,
                                 const std::vector<std::string>& usual);

// The schedule that an earlier run left in this file, if it was made for this function.
std::optional<lower::Schedule> earlier_schedule(const std::string& path, const ir::Module& module,
                                                const ir::Function& function);
// Aims the search at the part that the options ask for.
void choose_part(tune::Settings& settings, const TuneOptions& options, const ir::Module& module,
                 const ir::Function& function, const std::optional<lower::Schedule>& earlier);
// Joins the winner with the part that was not tuned, and emits both.
void complete_winner(tune::Result& result, const TuneOptions& options, const ir::Module& module,
                     const ir::Function& function, const std::optional<lower::Schedule>& earlier);

}  // namespace tensir::cli
