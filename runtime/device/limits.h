// What a device can do at best.
#pragma once

#include <string>

#include "runtime/compiler.h"

namespace tensir::runtime {

// Source for a program: TensirProgram::peak_flops<T>() and bytes_per_second().
std::string_view space_probes();

struct SpaceLimits {
  std::string name;  // of the device, or of Kokkos's execution space
  double f32_flops = 0;
  double f64_flops = 0;
  double bytes_per_second = 0;
};
// With a compiler for the programs of program.h.
SpaceLimits measure_space(const Compiler& compiler);

}  // namespace tensir::runtime
