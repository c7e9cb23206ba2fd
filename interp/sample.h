// Judging a call that is too large to interpret whole. docs/accuracy.md describes it.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "interp/judge.h"

namespace tensir::interp {

// Work is counted, not timed, so that a sample is the same in every run. A second is that of a usual core.
struct SampleEffort {
  double seconds = 1;        // for the sample
  double most_seconds = 10;  // for one entry, which may depend on all the work of the call
};

class Sample {
 public:
  // Poisons what the function does not read of the call. The module must outlive the sample. Throws as
  // interpret() does, for the faults that the sampled entries meet, and if one entry takes too long.
  Sample(const ir::Module& module, const ir::Function& function, ir::Call& call, SampleEffort effort,
         std::uint64_t seed = 1);
  ~Sample();
  Sample(const Sample&) = delete;
  Sample& operator=(const Sample&) = delete;

  // Compares the whole result with the reference, an earlier one that passed, and adds the entries where they
  // differ most to the sample. Then judges the sample, and all that must stay unchanged. For one thread at a
  // time.
  Verdict judge(const ir::Call& after);

  // How often a reference was wrong at such an entry. What passed before may have had the same fault.
  [[nodiscard]] int refuted_references() const;
  // The sampled entries of each argument.
  [[nodiscard]] const std::vector<std::vector<WrittenEntry>>& entries() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tensir::interp
