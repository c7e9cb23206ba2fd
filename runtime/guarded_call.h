// A call in memory that notices stray reads and writes.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/call.h"
#include "runtime/outcome.h"
#include "runtime/signature.h"

namespace tensir::runtime {

class GuardedBuffer;

class GuardedCall {
 public:
  GuardedCall(const Signature& signature, const ir::Call& call, Placement placement);
  ~GuardedCall();
  GuardedCall(const GuardedCall&) = delete;
  GuardedCall& operator=(const GuardedCall&) = delete;

  [[nodiscard]] void* const* arguments() const { return arguments_.data(); }
  [[nodiscard]] const std::byte* bytes_of(std::size_t argument) const;

  // What a kernel did that faulted at this address, if it belongs to a buffer or its guards.
  [[nodiscard]] std::optional<std::string> explain_fault(const void* address) const;
  [[nodiscard]] std::optional<std::string> find_damaged_canary() const;

 private:
  std::vector<std::unique_ptr<GuardedBuffer>> buffers_;  // one for each argument, then the pointer arrays
  std::vector<void*> arguments_;
};

}  // namespace tensir::runtime
