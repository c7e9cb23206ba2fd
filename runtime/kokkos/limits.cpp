#include "runtime/kokkos/limits.h"

#include <fmt/format.h>

#include <sstream>

#include "runtime/packages.h"
#include "runtime/process.h"

namespace tensir::runtime {

std::string_view space_probes() {
  return
#include "runtime/kokkos/limits.inc"
      ;
}

SpaceLimits measure_space(const Compiler& compiler) {
  const std::string source = std::string(space_probes()) + R"(
static const bool prints_limits = (TensirProgram::other_main = [](int, char**) {
  using namespace TensirProgram;
  printf("%s %g %g %g\n", Device::name(), peak_flops<float>(), peak_flops<double>(), bytes_per_second());
  return 0;
});
)";
  const ProcessResult result =
      run_process({compile(source, with_packages(compiler, {"kokkos-program"})).string()});
  SpaceLimits limits;
  std::istringstream words(result.output);
  if (result.exit_status != 0 ||
      !(words >> limits.name >> limits.f32_flops >> limits.f64_flops >> limits.bytes_per_second)) {
    throw ir::Error(
        fmt::format("cannot measure the device: a Kokkos program {}\n{}", result.ending, result.errors));
  }
  return limits;
}

}  // namespace tensir::runtime
