// What the lowering knows of a CPU, and which GPU is beside it.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace tensir::lower {

// What becomes of the work's own loads while L1 waits for lines from memory.
enum class MissQueue : std::uint8_t {
  shallow,  // they get through beside one stream
  deep,     // they get through beside many
  blocking  // they wait too, so lines should come by way of L2
};

struct Device;

struct Target {
  std::string_view name;
  int vector_bytes = 0;
  int vector_registers = 0;
  bool has_fma = false;
  bool has_masks = false;  // a partial vector loads and stores as cheaply as a whole one
  int arithmetic_per_cycle = 0;
  int arithmetic_latency = 0;
  int loads_per_cycle = 0;
  int decoded_instructions = 0;  // how many the core keeps decoded
  int l1_bytes = 0;
  int l2_bytes = 0;
  MissQueue miss_queue = MissQueue::shallow;
  const Device* device = nullptr;  // if none is named, the back end chooses
};

// Code for any of them compiles and is right on every CPU; it is fast on its own.
std::span<const Target> all_targets();
// Throws an ir::Error that lists the names.
const Target& find_target(std::string_view name);
// Chosen by this CPU's features and maker, since compilers misname new cores.
const Target& host_target();
// From a CPU's name, a GPU's, or both with a comma between. Without the first it is this CPU. Throws an
// ir::Error that lists the names.
Target target_named(std::string_view names);

}  // namespace tensir::lower
