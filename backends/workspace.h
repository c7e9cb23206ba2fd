// Where the temporaries and the frames of a host kernel lie. Any kernel must run on a stack of 64 KiB.
#pragma once

#include <string>

#include "lower/vector/vector_form.h"

namespace tensir::backends {

// Defines borrow() and give_back() in TensirWorkspaces1. It may stand in one file many times.
extern const std::string_view kept_workspaces;

// A kernel whose frames are too large for the caller's stack runs on stacks within its workspace. Each ends
// where the temporaries of a thread begin.
class StackPlan {
 public:
  explicit StackPlan(const lower::Kernel& kernel);

  // Whether all temporaries fit on the caller's stack, beside the frames.
  [[nodiscard]] bool holds_temporaries() const { return holds_temporaries_; }
  // What definitions() needs before it, outside any namespace and any pragma.
  [[nodiscard]] std::string prelude() const;
  // Defines `stack_bytes`, the size of one stack. It is 0 if the caller's will do.
  [[nodiscard]] std::string definitions() const;
  // A statement that makes the call on the stack that ends at `top`.
  [[nodiscard]] std::string call(const std::string& top, const std::string& call) const;

 private:
  std::int64_t optimized_bytes_ = 0;
  std::int64_t unoptimized_bytes_ = 0;
  bool holds_temporaries_ = false;
};

}  // namespace tensir::backends
