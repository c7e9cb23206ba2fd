#include "runtime/device/limits.h"

#include <fmt/format.h>

#include <sstream>

#include "runtime/process.h"

namespace tensir::runtime {

std::string_view space_probes() {
  return
#include "runtime/device/limits.inc"
      ;
}

SpaceLimits measure_space(const Compiler& compiler) {
  const std::string source = std::string(space_probes()) + R"(
static const bool prints_limits = (TensirProgram::other_main = [](int, char**) {
  using namespace TensirProgram;
  printf("%g %g %g %s\n", peak_flops<float>(), peak_flops<double>(), bytes_per_second(), Platform::name().c_str());
  return 0;
});
)";
  const ProcessResult result = run_process({compile(source, compiler).string()});
  SpaceLimits limits;
  std::istringstream words(result.output);
  if (result.exit_status != 0 ||
      !std::getline(words >> limits.f32_flops >> limits.f64_flops >> limits.bytes_per_second >> std::ws,
                    limits.name)) {
    throw ir::Error(
        fmt::format("cannot measure the device: its program {}\n{}", result.ending, result.errors));
  }
  return limits;
}

}  // namespace tensir::runtime
