#include "lower/target.h"

#include <fmt/format.h>

#include <array>
#include <utility>
#include <vector>

#include "ir/diagnostic.h"
#include "lower/device/devices.h"

namespace tensir::lower {

std::span<const Target> all_targets() {
  using enum MissQueue;
  // clang-format off
  static constexpr std::array<Target, 5> targets{{
      // name         bytes registers fma   masks  arithmetic latency loads decoded L1        L2          miss queue
      {"avx512",       64,  32,       true,  true,  2,         4,      2,    4096,   32 << 10, 1024 << 10, deep},
      {"avx512-intel", 64,  32,       true,  true,  2,         4,      2,    4096,   32 << 10, 1024 << 10, blocking},
      {"avx2",         32,  16,       true,  false, 2,         4,      2,    4096,   32 << 10, 512 << 10,  shallow},
      {"sse2",         16,  16,       false, false, 2,         4,      2,    1536,   32 << 10, 256 << 10,  shallow},
      {"neon",         16,  32,       true,  false, 2,         4,      2,    4096,   64 << 10, 1024 << 10, shallow},
  }};
  // clang-format on
  return targets;
}

const Target& find_target(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Target& target : all_targets()) {
    if (target.name == name) return target;
    names.push_back(target.name);
  }
  std::vector<std::string_view> devices;
  for (const Device& device : all_devices()) devices.push_back(device.name);
  throw ir::Error(fmt::format("there is no {} '{}'; there are {}; the GPUs are {}",
                              device_named(name) == nullptr ? "target" : "CPU", name, fmt::join(names, ", "),
                              fmt::join(devices, ", ")));
}

const Target& host_target() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl"))
    return find_target(__builtin_cpu_is("intel") ? "avx512-intel" : "avx512");
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return find_target("avx2");
  return find_target("sse2");
#else
  return find_target("neon");
#endif
}

Target target_named(std::string_view names) {
  const Target* cpu = nullptr;
  const Device* gpu = nullptr;
  for (std::string_view rest = names; !rest.empty();) {
    const std::string_view name = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(name.size() + 1, rest.size()));
    const Device* device = device_named(name);
    if (device != nullptr ? std::exchange(gpu, device) != nullptr
                          : std::exchange(cpu, &find_target(name)) != nullptr)
      throw ir::Error(fmt::format("a target is one CPU, one GPU, or one of each, not '{}'", names));
  }
  Target target = cpu != nullptr ? *cpu : host_target();
  target.device = gpu;
  return target;
}

}  // namespace tensir::lower
