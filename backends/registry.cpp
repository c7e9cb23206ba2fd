#include "backends/backend.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/cpu.h"
#include "backends/device/stream_backends.h"
#include "backends/family/c_lookup.h"
#include "backends/kokkos/source.h"
#include "backends/symbols.h"
#include "lower/lower.h"
#include "plan/planner.h"
#include "plan/random_schedule.h"

namespace tensir::backends {
namespace {

Backend cpu_backend() {
  return {.name = "cpu",
          .default_schedule = [](const auto&... given) { return plan::default_schedule(given...); },
          .random_schedule = [](const auto&... given) { return plan::random_schedule(given...); },
          .emit =
              [](const ir::Module& module, const ir::Function& function, const lower::Schedule& schedule,
                 const lower::Target& target, const std::string& symbol) {
                lower::Kernel kernel = lower::lower(module, function, schedule, target);
                kernel.name = symbol;
                Emitted emitted = emit_cpu(kernel, identity_of(module, function));
                emitted.executed_flops = lower::executed_flops(kernel);
                return emitted;
              },
          .emit_lookup = emit_c_lookup,
          .symbol_endings = {"_workspace_bytes", "_with_workspace", "_with_threads",
                             "_workspace_bytes_with_threads"}};
}

// The cpu back end, with a default schedule that calls the library wherever it can.
Backend library_backend(lower::Library library) {
  const lower::Libraries libraries{{library}, true};
  Backend backend = cpu_backend();
  backend.name = lower::traits_of(library).name;
  backend.packages = {backend.name};
  backend.default_schedule = [libraries](const auto&... given) {
    return plan::default_schedule(given..., libraries);
  };
  backend.random_schedule = [libraries](const auto&... given) {
    return plan::random_schedule(given..., libraries);
  };
  backend.libraries = libraries;
  return backend;
}

const std::vector<Backend>& all_backends() {
  static const std::vector<Backend> backends = [] {
    std::vector<Backend> all{cpu_backend(), kokkos_backend()};
    for (Backend& backend : stream_backends()) all.push_back(std::move(backend));
    for (const lower::Library library :
         {lower::Library::blis, lower::Library::eigen, lower::Library::libxsmm})
      all.push_back(library_backend(library));
    return all;
  }();
  return backends;
}

}  // namespace

std::vector<std::string> backend_names() {
  std::vector<std::string> names;
  for (const Backend& backend : all_backends()) names.push_back(backend.name);
  return names;
}

const Backend& find_backend(std::string_view name) {
  const auto found = std::ranges::find(all_backends(), name, &Backend::name);
  if (found == all_backends().end()) {
    throw ir::Error(
        fmt::format("there is no back end '{}'; choose from {}", name, fmt::join(backend_names(), ", ")));
  }
  return *found;
}

Backend allowing(Backend backend, const std::vector<std::string>& libraries) {
  for (const std::string& name : libraries) {
    const std::optional<lower::Library> library = lower::library_named(name);
    if (!library) {
      throw ir::Error(fmt::format("there is no library '{}'; choose from {}", name,
                                  fmt::join(lower::library_names(), ", ")));
    }
    if (std::ranges::count(backend.libraries.allowed, *library) > 0) continue;
    backend.libraries.allowed.push_back(*library);
    backend.packages.push_back(name);
  }
  return backend;
}

}  // namespace tensir::backends
