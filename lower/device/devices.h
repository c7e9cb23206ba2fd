// What the lowering and the planner know of a GPU. Code for any of them is right on every device.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace tensir::lower {

// A multiprocessor is AMD's compute unit and Intel's Xe core, and the figures are those of one.
struct Device {
  std::string_view name;
  std::string_view architecture;  // as its compiler names it
  std::int64_t multiprocessors = 0;
  std::int64_t wave = 0;       // threads that run in step
  std::int64_t registers = 0;  // of 4 bytes
  std::int64_t scratch_bytes = 0;
  std::int64_t instruction_cache_bytes = 0;
  std::int64_t instruction_bytes = 0;  // on average
  std::int64_t line_bytes = 0;         // that L1 delivers in a cycle
  double load_latency = 0;             // cycles, from L1
  // In a cycle:
  double instructions = 0;  // of whole waves
  double f32_products = 0;
  double f64_products = 0;
  double broadcast_bytes = 0;  // into registers, where threads read the same scratch memory
  double memory_bytes = 0;
};

// What a schedule may ask of any device.
namespace gpu {
constexpr std::int64_t team_scratch_bytes = 48 << 10;
// A device sets so much aside for every thread that it can hold.
constexpr std::int64_t local_bytes = 4 << 10;
constexpr std::int64_t widest_wave = 64;
constexpr std::int64_t widest_access = 16;  // bytes
constexpr int most_threads = 1024;
constexpr int default_threads = 128;
}  // namespace gpu

std::span<const Device> all_devices();
// By its name or its architecture; null if there is none.
const Device* device_named(std::string_view name);
// For code that names none.
const Device& default_device();

}  // namespace tensir::lower
