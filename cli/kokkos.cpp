#include "cli/kokkos.h"

#include "backends/kokkos/mappings.h"
#include "cli/lowering.h"
#include "ir/files.h"
#include "runtime/kokkos/installation.h"

namespace tensir::cli {
namespace {

bool tunes_device_part(const TuneOptions& options) {
  if (options.backend != "kokkos") return false;
  return options.part.empty() ? runtime::find_kokkos().has_device : options.part == "device";
}

}  // namespace

backends::Backend backend_to_run(const std::string& name, const std::vector<std::string>& mappings,
                                 const std::vector<std::string>& usual) {
  if (name == "kokkos") return backends::kokkos_program_backend(mappings.empty() ? usual : mappings);
  return backends::find_backend(name);
}

std::optional<lower::Schedule> earlier_schedule(const std::string& path, const ir::Module& module,
                                                const ir::Function& function) try {
  if (std::error_code unreadable; !std::filesystem::is_regular_file(path, unreadable)) return {};
  lower::Schedule schedule = lower::parse_schedule(ir::read_source(path));
  lower::require_made_for(schedule, module, function);
  return schedule;
} catch (const ir::Error&) {
  return {};
}

void choose_part(tune::Settings& settings, const TuneOptions& options, const ir::Module& module,
                 const ir::Function& function, const std::optional<lower::Schedule>& earlier) {
  if (options.backend != "kokkos") return;
  const runtime::KokkosInstallation& kokkos = runtime::find_kokkos();
  if (tunes_device_part(options)) {
    settings.backend = backends::kokkos_program_backend({"device"});
    settings.kept_host_part =
        earlier ? *earlier : plan::default_schedule(module, function, settings.target, settings.items);
    return;
  }
  // The host part is the code of `cpu`, which compiles far sooner without Kokkos's headers.
  const lower::Libraries libraries = settings.backend.libraries;
  settings.backend = backends::find_backend("cpu");
  settings.backend.libraries = libraries;
  if (kokkos.has_device) return;
  settings.compiler.command = kokkos.command;
  settings.compiler.flags.insert(settings.compiler.flags.end(), kokkos.compile_flags.begin(),
                                 kokkos.compile_flags.end());
}

void complete_winner(tune::Result& result, const TuneOptions& options, const ir::Module& module,
                     const ir::Function& function, const std::optional<lower::Schedule>& earlier) {
  lower::Schedule schedule = lower::parse_schedule({"", result.winner.schedule});
  if (earlier && tunes_device_part(options)) {
    // A winner from the log has the host part of its own time.
    schedule.steps = earlier->steps;
    schedule.vector_bytes = earlier->vector_bytes;
  } else if (earlier) {
    schedule.device_steps = earlier->device_steps;
  }
  result.winner.schedule = lower::to_text(schedule);
  if (options.backend != "kokkos") return;
  schedule = lower::parse_schedule({function.name + ".schedule", result.winner.schedule});
  result.emitted = backends::find_backend(options.backend)
                       .emit(module, function, schedule, target_named(options.target), function.name);
}

}  // namespace tensir::cli
