#include "lower/device/devices.h"

#include <array>

namespace tensir::lower {

// Of MI250X and Max, one of the two dies, which a program sees as a device of its own.
std::span<const Device> all_devices() {
  // clang-format off
  static constexpr std::array<Device, 5> devices{{
      //                                                instructions:              in a cycle:
      // name    arch      count wave registers scratch    cache     bytes line wait issue f32  f64  broadcast memory
      {"a100",   "sm_80",  108,  32,  65536,    164 << 10, 32 << 10, 16,   128, 35,  4,    64,  32,  256,      10},
      {"h100",   "sm_90",  132,  32,  65536,    228 << 10, 32 << 10, 16,   128, 35,  4,    128, 64,  256,      13},
      {"mi250x", "gfx90a", 110,  64,  131072,   64 << 10,  32 << 10, 8,    64,  120, 2,    64,  64,  128,      9},
      {"mi300",  "gfx942", 304,  64,  131072,   64 << 10,  64 << 10, 8,    128, 120, 2,    64,  64,  128,      8},
      {"max",    "pvc",    64,   16,  131072,   128 << 10, 64 << 10, 16,   64,  70,  8,    128, 128, 256,      16},
  }};
  // clang-format on
  return devices;
}

const Device* device_named(std::string_view name) {
  for (const Device& device : all_devices()) {
    if (device.name == name || device.architecture == name) return &device;
  }
  return nullptr;
}

const Device& default_device() { return *device_named("h100"); }

}  // namespace tensir::lower
