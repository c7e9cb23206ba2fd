#include "backends/device/stream_backends.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/c_interface.h"
#include "backends/device/mappings.h"
#include "backends/device/stream_interface.h"
#include "backends/family/c_lookup.h"
#include "backends/symbols.h"
#include "plan/device/planner.h"

namespace tensir::backends {
namespace {

constexpr std::string_view blocks_text =
#include "backends/device/blocks.inc"
    ;
constexpr std::string_view sycl_text =
#include "backends/device/sycl.inc"
    ;

// CUDA's second bound counts teams. HIP's does not, and its compiler weighs registers against occupancy
// itself.
std::string opening_for_blocks(std::string_view runtime, std::string_view header, std::string_view bounds) {
  return fmt::format(R"(#include <{1}>
#define TENSIR_RUNTIME(name) {0}##name
#define TENSIR_BOUNDS(threads, resident) __launch_bounds__({2})
#define TENSIR_FUNCTION __device__ __forceinline__
#define TENSIR_LONG_FUNCTION TENSIR_FUNCTION
#define TENSIR_LITERAL(value) value
#define TENSIR_MATH(name, suffix) ::name##suffix
)",
                     runtime, header, bounds);
}

constexpr std::string_view sycl_opening = R"(#include <sycl/sycl.hpp>
#define TENSIR_FUNCTION inline __attribute__((always_inline))
#define TENSIR_LONG_FUNCTION TENSIR_FUNCTION
#define TENSIR_LITERAL(value) value
#define TENSIR_MATH(name, suffix) sycl::name
)";

struct StreamRuntime {
  std::string name;
  std::string_view device;         // unless the target names one
  std::string_view architectures;  // how the names of those start that it builds for
  StreamDialect dialect;
};

const std::vector<StreamRuntime>& stream_runtimes() {
  static const std::vector<StreamRuntime> runtimes{
      {"cuda",
       "h100",
       "sm_",
       {{opening_for_blocks("cuda", "cuda_runtime.h", "threads, resident"), blocks_text, "cudaTensir1"},
        "a cudaStream_t",
        "nvcc -x cu -std=c++17 -O3 -arch={}"}},
      {"hip",
       "mi250x",
       "gfx",
       {{opening_for_blocks("hip", "hip/hip_runtime.h", "threads"), blocks_text, "hipTensir1"},
        "a hipStream_t",
        "hipcc -x hip -std=c++17 -O3 --offload-arch={}"}},
      {"sycl",
       "max",
       "",
       {{std::string(sycl_opening), sycl_text, "syclTensir1"},
        "the address of an in-order sycl::queue",
        "icpx -fsycl -O3 -fno-fast-math"}},
  };
  return runtimes;
}

const StreamRuntime& stream_runtime(const std::string& name) {
  const auto found = std::ranges::find(stream_runtimes(), name, &StreamRuntime::name);
  if (found == stream_runtimes().end())
    throw ir::Error(
        fmt::format("only cuda, hip and sycl take a mask; with {}, use `if` in the function", name));
  return *found;
}

const lower::Device& buildable(const StreamRuntime& runtime, const lower::Device& device) {
  if (device.architecture.starts_with(runtime.architectures)) return device;
  throw ir::Error(fmt::format("the back end {} does not build for the GPU {}", runtime.name, device.name));
}

// These back ends have no use for a host part.
lower::Schedule empty_schedule(const ir::Module& module, const ir::Function& function,
                               const lower::Target& target) {
  return {function.name, lower::fingerprint_of(module, function), target.vector_bytes};
}

Backend stream_backend(const StreamRuntime& runtime, bool has_mask) {
  const lower::Device* usual = lower::device_named(runtime.device);
  return {.name = runtime.name,
          .packages = {stream_package(runtime.name, *usual)},
          .default_schedule = [](const ir::Module& module, const ir::Function& function,
                                 const lower::Target& target,
                                 std::int64_t /*items*/) { return empty_schedule(module, function, target); },
          .random_schedule =
              [](const ir::Module& module, const ir::Function& function, const lower::Target& target,
                 std::uint64_t seed) {
                lower::Schedule schedule = empty_schedule(module, function, target);
                schedule.device_steps = plan::random_device_steps(module, function, seed);
                return schedule;
              },
          .emit =
              [&runtime, usual, has_mask](const ir::Module& module, const ir::Function& function,
                                          const lower::Schedule& schedule, const lower::Target& target,
                                          const std::string& symbol) {
                if (has_mask && !ir::has_group(function))
                  throw ir::Error(*module.source, function.span,
                                  fmt::format("@{} has no items to mask", function.name));
                const lower::Device& device =
                    buildable(runtime, target.device != nullptr ? *target.device : *usual);
                lower::DeviceKernel kernel = race_free_kernel(module, function, schedule, device);
                kernel.name = symbol;
                const StreamInterface interface {
                  kernel, runtime.dialect, {true, has_mask},
                      identity_of(module, function), function.measured.has_value()
                };
                return Emitted{.header = stream_header(interface),
                               .source = stream_source(interface, device),
                               .executed_flops = executed_flops(kernel)};
              },
          .emit_lookup = [has_mask](const Lookup& lookup) { return emit_stream_lookup(lookup, has_mask); },
          .symbol_endings = {"_workspace_bytes", "_least_workspace_bytes"},
          .device = usual,
          .has_host_code = false};
}

}  // namespace

std::vector<Backend> stream_backends() {
  std::vector<Backend> backends;
  for (const StreamRuntime& runtime : stream_runtimes()) backends.push_back(stream_backend(runtime, false));
  return backends;
}

Backend with_mask(const Backend& backend) { return stream_backend(stream_runtime(backend.name), true); }

std::string stream_package(const std::string& backend, const lower::Device& device) {
  return fmt::format("{}-program={}", backend, buildable(stream_runtime(backend), device).architecture);
}

std::string stream_variants(const std::string& backend, const std::string& symbol,
                            std::vector<lower::DeviceKernel> kernels) {
  constexpr Addressing addressing{.has_offsets = true};
  std::string text;
  std::string calls;
  for (std::size_t number = 0; number < kernels.size(); ++number) {
    lower::DeviceKernel& kernel = kernels[number];
    kernel.name = fmt::format("{}__{}", symbol, number);
    text += stream_definitions({kernel, stream_runtime(backend).dialect, addressing, "0"});
    std::string arguments = kernel.block_items > 0 ? ", first, count" : "";
    for (std::size_t n = 0; n < kernel.parameters.size(); ++n) {
      arguments += ", " + unpacked_argument(kernel.parameters[n], n);
      if (holds_pointers(kernel.parameters[n])) arguments += ", TensirProgram::Platform::pointer_offset";
    }
    calls += fmt::format(R"(  if (TensirProgram::variant == {0}) {{
    const auto [workspace, bytes] = TensirProgram::take_workspace(tensir_{1}_workspace_bytes({2}), {3});
    status = tensir_{1}(TensirProgram::Platform::stream(), workspace, bytes{4});
  }}
)",
                         number, kernel.name, kernel.block_items > 0 ? "count" : "", kernel.workspace_bytes,
                         arguments);
  }
  return text +
         fmt::format(
             R"(static const TensirProgram::Entry Tensir_{0}_entry("{0}", [](int64_t first, int64_t count, void* const* arguments, const int64_t*) {{
  (void)first, (void)count, (void)arguments;
  int status = 0;
{1}  if (status != 0) throw std::runtime_error("returned " + std::to_string(status));
}});
)",
             symbol, calls);
}

}  // namespace tensir::backends
