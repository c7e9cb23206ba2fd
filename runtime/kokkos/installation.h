// The Kokkos that tensir builds with: that of $Kokkos_ROOT, or else the system's.
#pragma once

#include <string>
#include <vector>

#include "runtime/compiler.h"

namespace tensir::runtime {

struct KokkosInstallation {
  std::vector<std::string> command;
  std::vector<std::string> compile_flags;
  std::vector<std::string> link_flags;
  bool has_device = false;
  std::string gpu{};  // the nearest of lower/device/devices.h to its architecture, if it has a device
};

// Asks CMake the first time, and keeps the answer in the cache. Throws an ir::Error. Thread-safe.
const KokkosInstallation& find_kokkos();

// For a library that this process can load. That takes a Kokkos that is shared, or position-independent.
void add_kokkos(Compiler& compiler);
// For a program, as in device/program.h, which any Kokkos will do for.
void add_kokkos_program(Compiler& compiler);

}  // namespace tensir::runtime
