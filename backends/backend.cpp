#include "backends/backend.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/cpu.h"
#include "lower/lower.h"
#include "lower/planner.h"
#include "lower/random_schedule.h"

namespace tensir::backends {
namespace {

Backend cpu_backend() {
  return {.name = "cpu",
          .default_schedule = [](const auto&... given) { return lower::default_schedule(given...); },
          .random_schedule = [](const auto&... given) { return lower::random_schedule(given...); },
          .emit =
              [](const ir::Module& module, const ir::Function& function, const lower::Schedule& schedule,
                 const lower::Target& target, const std::string& symbol) {
                lower::Kernel kernel = lower::lower(module, function, schedule, target);
                kernel.name = symbol;
                Emitted emitted = emit_cpu(kernel);
                emitted.executed_flops = lower::executed_flops(kernel);
                return emitted;
              }};
}

const std::vector<Backend>& all_backends() {
  static const std::vector<Backend> backends{
      cpu_backend(),
  };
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

}  // namespace tensir::backends
