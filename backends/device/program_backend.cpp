#include "backends/device/program_backend.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "backends/device/mappings.h"
#include "backends/device/stream_backends.h"
#include "backends/kokkos/source.h"
#include "backends/library_calls.h"
#include "lower/lower.h"

namespace tensir::backends {

Backend program_backend(Backend backend, const std::vector<std::string>& mappings,
                        const lower::Target& target) {
  if (!backend.has_host_code && std::ranges::count(mappings, "host") > 0)
    throw ir::Error(fmt::format("the back end {} has no mapping 'host'", backend.name));
  const lower::Device& usual = device_for(backend, target);
  backend.packages = {backend.has_host_code ? backend.name + "-program"
                                            : stream_package(backend.name, usual)};
  backend.variants = mappings;
  backend.emit = [own = backend](const ir::Module& module, const ir::Function& function,
                                 const lower::Schedule& schedule, const lower::Target& planned,
                                 const std::string& symbol) {
    std::vector<KernelVariant> variants;
    Emitted emitted{.packages = own.packages};
    for (const std::string& mapping : own.variants) {
      if (mapping == "host") {
        const lower::Kernel host = lower::lower(module, function, schedule, planned);
        std::ranges::copy(called_libraries(host), std::back_inserter(emitted.packages));
        variants.emplace_back(host);
      } else {
        variants.emplace_back(
            race_free_kernel(module, function, schedule, device_for(own, planned), mapping));
      }
    }
    emitted.source = program_source(own, function, symbol, variants);
    emitted.executed_flops =
        std::visit([](const auto& kernel) { return executed_flops(kernel); }, variants.front());
    return emitted;
  };
  return backend;
}

std::string program_source(const Backend& backend, const ir::Function& function, const std::string& symbol,
                           std::span<const KernelVariant> variants) {
  if (backend.has_host_code) return kokkos_variants(function, symbol, variants);
  std::vector<lower::DeviceKernel> kernels;
  for (const KernelVariant& variant : variants) kernels.push_back(std::get<lower::DeviceKernel>(variant));
  return stream_variants(backend.name, symbol, std::move(kernels));
}

}  // namespace tensir::backends
