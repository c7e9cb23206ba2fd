#include "cli/devices.h"

#include "backends/device/program_backend.h"
#include "runtime/kokkos/installation.h"

namespace tensir::cli {

lower::Target target_to_run(const std::string& backend, const std::string& names) {
  lower::Target target = lower::target_named(names);
  if (target.device == nullptr && backend == "kokkos")
    target.device = lower::device_named(runtime::find_kokkos().gpu);
  return target;
}

backends::Backend backend_to_run(const std::string& name, const lower::Target& target,
                                 const std::vector<std::string>& mappings, std::vector<std::string> usual) {
  const backends::Backend& backend = backends::find_backend(name);
  if (backend.device == nullptr) return backend;
  if (!backend.has_host_code) std::erase(usual, "host");
  return backends::program_backend(backend, mappings.empty() ? usual : mappings, target);
}

Part part_named(const backends::Backend& backend, const std::string& name) {
  if (!backend.has_host_code && name == "host")
    throw ir::Error("the back end " + backend.name + " has no host part");
  if (!name.empty()) return name == "device" ? Part::device : Part::host;
  return backend.device != nullptr && (!backend.has_host_code || runtime::find_kokkos().has_device)
             ? Part::device
             : Part::host;
}

void build_part(tune::Settings& settings, Part part) {
  if (part == Part::device) {
    settings.backend = backends::program_backend(settings.backend, {"device"}, settings.target);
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
