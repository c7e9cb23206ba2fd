// The reference interpreter. docs/accuracy.md says what its bounds mean.
#pragma once

#include <cstdint>
#include <functional>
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

struct Options {
  bool find_first_nan = false;
  bool record_reads = false;
  // Where the caller has a byte of an argument's buffer. Without it, arguments do not overlap each other.
  using AddressOf = std::function<std::uint64_t(std::size_t argument, std::int64_t byte)>;
  AddressOf address_of{};
};

// Runs a verified function. A fault is an ir::Error with its place, its work item and its rule. Thread-safe.
Expectation interpret(const ir::Module& module, const ir::Function& function, const ir::Call& call,
                      const Options& options = {});

}  // namespace tensir::interp
