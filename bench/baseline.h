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

  // Whether the library has the function, but can only run all items at once.
  [[nodiscard]] bool lacks_ranges(const std::string& function) const;
  // Has the library allocate that many items. A repeat runs the next `window` of them, round and round. Empty
  // if it lacks the function.
  [[nodiscard]] std::optional<runtime::TimedCase> timed_case(const std::string& function, std::int64_t items,
                                                             std::int64_t window) const;
  // Lets the library give back the memory of a large batch.
  void shrink() const { setup_(1); }

 private:
  [[nodiscard]] void* symbol(const std::string& name) const;

  std::shared_ptr<void> library_;
  void (*setup_)(std::int64_t items) = nullptr;
};

}  // namespace tensir::bench
