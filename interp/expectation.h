// What the interpreter expects of a call. docs/accuracy.md says what its bounds mean.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "ir/call.h"

namespace tensir::interp {

// What an implementation may leave in one written entry, besides the interpreter's own value.
struct WrittenEntry {
  std::int64_t position = 0;  // in the argument's buffer, in scalars
  double bound = 0;           // any value this near; infinite where nothing can be said
  bool is_copy = false;       // the very bits are due, the sign of a zero too
  bool or_nan = false;
  bool or_infinite = false;
};

struct FirstNan {
  ir::Span span;  // of the instruction
  std::int64_t item = 0;
};

struct Expectation {
  ir::Call after;
  std::vector<std::vector<WrittenEntry>> written;  // for each argument, by rising position
  // For each argument and each scalar of its buffer, whether the caller's value was read. On request.
  std::vector<std::vector<bool>> read;
  // The first instruction that made a NaN out of operands that held none. On request.
  std::optional<FirstNan> first_nan;
  std::int64_t terms = 0;                             // how many were evaluated: a measure of the work
  std::set<std::pair<const ir::If*, bool>> branches;  // each way that an `if` has gone for certain
};

}  // namespace tensir::interp
