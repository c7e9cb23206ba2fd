// Another implementation of the same kernels, in a shared library, to be timed beside ours.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "runtime/timing.h"

namespace tensir::bench {

class Baseline {
 public:
  explicit Baseline(const std::filesystem::path& path);  // throws an ir::Error

  // Has the library allocate that many items. Empty if it lacks the function.
  [[nodiscard]] std::optional<runtime::TimedCase> timed_case(const std::string& function,
                                                             std::int64_t items) const;
  // Lets the library give back the memory of a large batch.
  void shrink() const { setup_(1); }

 private:
  std::shared_ptr<void> library_;
  void (*setup_)(std::int64_t items) = nullptr;
};

}  // namespace tensir::bench
