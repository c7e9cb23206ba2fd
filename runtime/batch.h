// A call in 64-byte aligned memory, ready to be run again and again.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "ir/call.h"
#include "runtime/kernel.h"
#include "runtime/signature.h"
#include "runtime/timing.h"

namespace tensir::runtime {

class Batch {
 public:
  // A copy of the call.
  Batch(Signature signature, const ir::Call& call);
  // Runs the items 0 to items - 1. A group that holds fewer has its items repeated, so a small call can stand
  // for a large one. Throws an ir::Error if that takes more than half of the machine's memory.
  Batch(Signature signature, const ir::Call& call, std::int64_t items);
  ~Batch();
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  // The kernel's status.
  int run(const Launch& entry);
  // Only for a plain copy of that call.
  void copy_results_to(ir::Call& call) const;

  // One repeat is one call. The data is put back before repeated calls can drive it to infinities or
  // subnormal numbers. Runs the kernel to find out when that is. The Batch must outlive the case.
  TimedCase timed_case(const Launch& entry);
  // One repeat runs the next `window` items, round and round the batch. Where the batch is far larger than
  // the caches, that meets memory as whole calls do, in samples that are short enough to dodge the noise.
  TimedCase timed_window(const Launch& entry, std::int64_t window);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The memory that Batch(signature, call, items) takes, about.
double batch_bytes(const Signature& signature, std::int64_t items);
// Throws the constructor's error, without allocating.
void check_batch_fits(const Signature& signature, std::int64_t items);

// Runs the call in this process and updates its memory. Throws an ir::Error if the kernel returns non-zero.
// A kernel that may crash belongs in a Worker.
void launch(const Binary& binary, const ir::Function& function, ir::Call& call);

}  // namespace tensir::runtime
