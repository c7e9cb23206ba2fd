// The back ends that generate code. registry.cpp lists them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/emitted.h"
#include "backends/family/lookup.h"
#include "lower/library/libraries.h"
#include "lower/schedule.h"
#include "lower/target.h"

namespace tensir::backends {

// Its functions are thread-safe.
struct Backend {
  std::string name;
  // What its sources need, whatever the schedule.
  std::vector<std::string> packages;
  // For calls of so many items.
  std::function<lower::Schedule(const ir::Module&, const ir::Function&, const lower::Target&,
                                std::int64_t items)>
      default_schedule;
  std::function<lower::Schedule(const ir::Module&, const ir::Function&, const lower::Target&,
                                std::uint64_t seed)>
      random_schedule;
  // The kernel is tensir_<symbol>; as a rule, the symbol is the function's name. Sources that take different
  // names can be joined into one file. Throws what lower::lower() throws.
  std::function<Emitted(const ir::Module&, const ir::Function&, const lower::Schedule&, const lower::Target&,
                        const std::string& symbol)>
      emit;
  // Its header follows those of the entries' kernels. With a C interface, its source follows all these
  // headers.
  std::function<Emitted(const Lookup&)> emit_lookup;
  bool has_c_interface = true;
  // Those that its own schedules and the tuner may call. A given schedule may call any.
  lower::Libraries libraries;
  // If there are any, the sources make up a program in place of a library, with these variants of each
  // kernel.
  std::vector<std::string> variants{};
  // A kernel takes the names tensir_<symbol><ending> too.
  std::vector<std::string> symbol_endings{};
  // Set if it has device code: the GPU that this is planned for, unless the target names one.
  const lower::Device* device = nullptr;
  bool has_host_code = true;
};

// For a back end that has device code.
inline const lower::Device& device_for(const Backend& backend, const lower::Target& target) {
  return target.device != nullptr ? *target.device : *backend.device;
}

std::vector<std::string> backend_names();
// Throws an ir::Error that lists the names.
const Backend& find_backend(std::string_view name);
// The back end, whose search may call these libraries too. Throws an ir::Error that lists their names.
Backend allowing(Backend backend, const std::vector<std::string>& libraries);

}  // namespace tensir::backends
