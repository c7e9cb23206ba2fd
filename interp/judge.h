// Compares another implementation's result with the interpreter's.
#pragma once

#include <cstdint>
#include <string>

#include "interp/interpret.h"

namespace tensir::interp {

struct Verdict {
  std::int64_t wrong_values = 0;  // written entries outside their bound
  std::int64_t stray_writes = 0;  // other scalars that changed
  std::int64_t undecided = 0;     // written entries for which any value passes
  double worst_share = 0;         // the largest error among the right entries, as a share of its bound
  // Names the first offence: argument, item, entry, the value found, the one wanted, and the bound.
  std::string message;

  [[nodiscard]] bool passed() const { return message.empty(); }
};

// `after` is the memory of the same call once the implementation has run.
Verdict judge(const ir::Function& function, const Expectation& expectation, const ir::Call& after);

}  // namespace tensir::interp
