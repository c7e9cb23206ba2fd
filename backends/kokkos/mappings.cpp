#include "backends/kokkos/mappings.h"

#include <algorithm>
#include <iterator>

#include "backends/kokkos/source.h"
#include "backends/library_calls.h"
#include "ir/overloaded.h"
#include "lower/device/find_race.h"
#include "lower/lower.h"
#include "lower/lower_for_device.h"
#include "plan/device/planner.h"

namespace tensir::backends {
namespace {

KokkosVariant variant_for(const std::string& mapping, const ir::Module& module, const ir::Function& function,
                          lower::Schedule schedule, const lower::Target& target) {
  if (mapping == "host") return lower::lower(module, function, schedule, target);
  if (mapping != "device") {
    schedule.device_steps = plan::default_device_steps(
        module, function, mapping == "thread" ? lower::Mapping::thread : lower::Mapping::team);
  }
  return race_free_kernel(module, function, schedule);
}

double flops_of(const lower::DeviceOps& ops) {
  double flops = 0;
  for (const lower::DeviceOp& op : ops) {
    flops += std::visit(Overloaded{[](const lower::Tasks& tasks) {
                                     return static_cast<double>(task_count(tasks)) *
                                            lower::executed_flops({.body = tasks.body});
                                   },
                                   [](const lower::Barrier&) { return 0.0; },
                                   [](const lower::UniformLoop& loop) {
                                     return static_cast<double>(loop.end - loop.begin) * flops_of(loop.body);
                                   },
                                   [](const lower::Launch& launch) { return flops_of(launch.body); }},
                        op.node);
  }
  return flops;
}

double flops_of_an_item(const KokkosVariant& variant) {
  if (const auto* host = std::get_if<lower::Kernel>(&variant)) return lower::executed_flops(*host);
  const auto& device = std::get<lower::DeviceKernel>(variant);
  return flops_of(device.body) / static_cast<double>(std::max<std::int64_t>(device.block_items, 1));
}

}  // namespace

lower::DeviceKernel race_free_kernel(const ir::Module& module, const ir::Function& function,
                                     const lower::Schedule& schedule) {
  lower::DeviceKernel kernel =
      lower::lower_for_device(module, function, plan::with_device_part(schedule, module, function));
  if (const auto race = lower::find_race(kernel)) throw ir::Error("the device code has a race: " + *race);
  return kernel;
}

Backend kokkos_program_backend(const std::vector<std::string>& mappings) {
  Backend backend = kokkos_backend();
  backend.packages = {"kokkos-program"};
  backend.variants = mappings;
  backend.emit = [mappings, own = backend.packages](const ir::Module& module, const ir::Function& function,
                                                    const lower::Schedule& schedule,
                                                    const lower::Target& target, const std::string& symbol) {
    std::vector<KokkosVariant> variants;
    std::vector<std::string> packages = own;
    for (const std::string& mapping : mappings) {
      variants.push_back(variant_for(mapping, module, function, schedule, target));
      if (const auto* host = std::get_if<lower::Kernel>(&variants.back()))
        std::ranges::copy(called_libraries(*host), std::back_inserter(packages));
    }
    return Emitted{.source = kokkos_variants(function, symbol, variants),
                   .packages = packages,
                   .executed_flops = flops_of_an_item(variants.front())};
  };
  return backend;
}

}  // namespace tensir::backends
