#include "cli/kokkos.h"

#include "backends/kokkos/mappings.h"
#include "runtime/kokkos/installation.h"

namespace tensir::cli {

backends::Backend backend_to_run(const std::string& name, const std::vector<std::string>& mappings,
                                 const std::vector<std::string>& usual) {
  if (name == "kokkos") return backends::kokkos_program_backend(mappings.empty() ? usual : mappings);
  return backends::find_backend(name);
}

Part kokkos_part_named(const std::string& name) {
  return (name.empty() ? runtime::find_kokkos().has_device : name == "device") ? Part::device : Part::host;
}

void build_kokkos_part(tune::Settings& settings, Part part) {
  if (part == Part::device) {
    settings.backend = backends::kokkos_program_backend({"device"});
    return;
  }
  // The host part is the code of `cpu`, which compiles far sooner without Kokkos's headers.
  const lower::Libraries libraries = settings.backend.libraries;
  settings.backend = backends::find_backend("cpu");
  settings.backend.libraries = libraries;
  const runtime::KokkosInstallation& kokkos = runtime::find_kokkos();
  if (kokkos.has_device) return;
  settings.compiler.command = kokkos.command;
  settings.compiler.flags.insert(settings.compiler.flags.end(), kokkos.compile_flags.begin(),
                                 kokkos.compile_flags.end());
}

}  // namespace tensir::cli
