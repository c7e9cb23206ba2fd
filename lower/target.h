// What the lowering knows of a CPU.
#pragma once

#include <span>
#include <string_view>

namespace tensir::lower {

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
  bool waits_for_many_lines = false;  // the first cache can, and still serves the work's own loads
};

// avx512, avx2, sse2 and neon. Code for any of them compiles and is right on every CPU; it is fast on its
// own.
std::span<const Target> all_targets();
// Throws an ir::Error that lists the names.
const Target& find_target(std::string_view name);
// Chosen by this CPU's features, since compilers misname new cores.
const Target& host_target();

}  // namespace tensir::lower
