#include "runtime/device/toolchains.h"

#include <fmt/format.h>

#include "runtime/host.h"

namespace tensir::runtime {
namespace {

constexpr std::string_view driver_text =
#include "runtime/device/driver.inc"
    ;
constexpr std::string_view driver_main_text =
#include "runtime/device/driver_main.inc"
    ;
constexpr std::string_view blocks_platform =
#include "runtime/device/blocks.inc"
    ;
constexpr std::string_view sycl_platform =
#include "runtime/device/sycl.inc"
    ;

// `words` must come before the source. The host's part of such a program is not worth tying it to this CPU.
void take_device_compiler(Compiler& compiler, const char* variable, const char* usual,
                          const std::vector<std::string>& words) {
  const std::string named = environment_variable(variable);
  compiler.command = compiler_command(named.empty() ? usual : named);
  compiler.command.insert(compiler.command.end(), words.begin(), words.end());
  std::erase_if(compiler.flags, [](const std::string& flag) {
    return flag.starts_with("-march=") || flag.starts_with("-mprefer-");
  });
  compiler.flags.emplace_back("-std=c++17");
  try {
    identity_of(compiler);
  } catch (const ir::Error& error) {
    const std::string_view cause = error.what();
    throw ir::Error(fmt::format("{}; put {} on PATH, or name the compiler in {}",
                                cause.substr(0, cause.find('\n')), usual, variable));
  }
}

std::string platform_of_blocks(std::string_view runtime, std::string_view header,
                               std::string_view properties) {
  return fmt::format(
      "#include <{}>\n#define RUNTIME(name) {}##name\n#define RUNTIME_PROPERTIES {}\n#define RUNTIME_IS_CUDA "
      "{}\n{}",
      header, runtime, properties, runtime == "cuda", blocks_platform);
}

}  // namespace

void add_cuda_program(Compiler& compiler, const std::string& architecture) {
  take_device_compiler(compiler, "CUDACXX", "nvcc", {"-x", "cu", "-arch=" + architecture});
  add_driver(compiler, platform_of_blocks("cuda", "cuda_runtime.h", "cudaDeviceProp"));
}

void add_hip_program(Compiler& compiler, const std::string& architecture) {
  take_device_compiler(compiler, "HIPCXX", "hipcc", {"--offload-arch=" + architecture});
  add_driver(compiler, platform_of_blocks("hip", "hip/hip_runtime.h", "hipDeviceProp_t"));
}

void add_sycl_program(Compiler& compiler) {
  take_device_compiler(compiler, "SYCLCXX", "icpx", {"-fsycl"});
  // A kernel is compiled for the device at its first call, and all at once would overrun that call's time
  // limit.
  compiler.flags.insert(compiler.flags.end(), {"-fno-fast-math", "-fsycl-device-code-split=per_kernel"});
  add_driver(compiler, sycl_platform);
}

void add_driver(Compiler& compiler, std::string_view platform) {
  constexpr double time_for_many_kernels = 3600;
  compiler.program_prologue = fmt::format("{}{}{}", platform, driver_text, driver_main_text);
  compiler.time_limit = time_for_many_kernels;
}

}  // namespace tensir::runtime
