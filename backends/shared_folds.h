// The folds into arguments that all items share, and how threads share such a call. shared_folds.inc has the
// scheme.
#pragma once

#include <string>
#include <vector>

#include "backends/vector_spelling.h"

namespace tensir::backends {

class SharedFolds {
 public:
  explicit SharedFolds(const lower::Kernel& kernel);

  [[nodiscard]] bool empty() const { return targets_.empty(); }
  // After the kernel's temporaries: what each task needs beside them, alone and among others.
  [[nodiscard]] std::int64_t workspace_bytes() const { return workspace_bytes_; }
  [[nodiscard]] std::int64_t bytes_with_logs() const { return bytes_with_logs_; }

  // Before the kernel's namespace.
  [[nodiscard]] std::string prelude() const;
  // Within it.
  [[nodiscard]] std::string definitions(VectorSpelling& spelling) const;
  // Opens a function that has this body, and `workspace`.
  [[nodiscard]] std::string locals(const lower::Block& body) const;
  // Lets the only task of a call, whose temporaries are at `memory`, fold everything at once.
  [[nodiscard]] std::string own_everything() const;
  // Statements that run `work`, a lambda as for spread(), on the threads. They end in an `if`, whose body is
  // for a call that is not shared after all.
  [[nodiscard]] std::string on_threads(const std::string& work) const;

 private:
  struct Target {
    int argument = 0;
    lower::Fold fold;
    std::int64_t of_block = 0;
    std::int64_t at_end = 0;
    std::int64_t capacity = 0;
    std::int64_t share = 0;
    std::int64_t log = 0;
  };

  void count(const lower::Block& block, double runs, bool at_end);

  std::vector<Target> targets_;
  std::int64_t workspace_bytes_;
  std::int64_t bytes_with_logs_;
};

// `address` is a char*, and `value` a variable.
std::string fold_statement(VectorSpelling& spelling, const lower::Fold& fold, const std::string& address,
                           const std::string& value);

}  // namespace tensir::backends
