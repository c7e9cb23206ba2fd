// Runs tasks for their addresses alone. Integers are computed where they follow from the program; what comes
// from the caller's data is unknown. An unknown index counts as 0, and an unknown condition takes both ways.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <unordered_map>

#include "lower/device/device_form.h"

namespace tensir::lower {

// To memory that threads share: of an argument, of the scratch memory or of the workspace.
struct SharedAccess {
  std::int64_t address = 0;  // no two of those have the same
  int bytes = 0;
  bool writes = false;
  std::string_view name;    // of the argument or temporary
  bool is_guessed = false;  // an unknown index went into the address
  bool is_atomic = false;
};

// The values from `begin` to `end`, or if there are more than `most`, the first and the last of them.
template <class Visit>
void for_both_ends(std::int64_t begin, std::int64_t end, std::int64_t most, Visit&& visit) {
  for (std::int64_t value = begin, done = 0; value < end; ++value) {
    visit(value);
    if (++done == most / 2) value = std::max(value, end - done - 1);
  }
}

class TaskRunner {
 public:
  TaskRunner(const DeviceKernel& kernel, std::function<void(const SharedAccess&)> observe);

  void set(Var variable, std::int64_t value) { at(variable) = {value}; }
  // The variables of the dimensions and the item are set already.
  void run(const Block& block);
  // Ops so far. Past `hurry_from` of them, loops run only their first and last iterations.
  std::int64_t steps = 0;
  std::int64_t hurry_from = 0;

 private:
  struct Value {
    std::optional<std::int64_t> number;  // of a pointer, its address
    std::string_view name{};             // of a pointer into shared memory
  };

  Value& at(Var variable);
  std::int64_t evaluate(const Index& index);
  // Reports the access if threads share that memory, and gives its address.
  std::int64_t access(const Address& address, ir::ScalarType type, bool writes, bool is_atomic = false);
  void run(const Load& load);
  void run(const Store& store);
  void run(const Fold& fold);
  void run(const Compute& compute);
  void run(const If& choice);
  void run_until_done(const For& loop);

  const DeviceKernel& kernel_;
  std::function<void(const SharedAccess&)> observe_;
  std::deque<std::string> names_;  // of the arguments
  std::vector<Value> values_;
  std::unordered_map<std::int64_t, std::int64_t> integers_;  // by address
  int unknown_conditions_ = 0;
};

}  // namespace tensir::lower
