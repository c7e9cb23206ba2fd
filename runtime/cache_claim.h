// Spares the ranks of a job from all compiling the same kernel. Nothing else depends on it.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <future>
#include <optional>

#include "ir/termination.h"
#include "runtime/descriptor.h"

namespace tensir::runtime {

// A file that only one process can create, since the file locks of a cluster are often missing, or hold on
// one node only. Its holder keeps touching it.
class CacheClaim {
 public:
  // Waits while another process holds it, until `stops_waiting` or some minutes have passed. It takes over
  // from a holder that has died, or shown no life for `patience`.
  CacheClaim(std::filesystem::path path, const std::function<bool()>& stops_waiting,
             std::chrono::milliseconds patience = std::chrono::seconds(15));
  CacheClaim(const CacheClaim&) = delete;
  CacheClaim& operator=(const CacheClaim&) = delete;
  ~CacheClaim() { released_.set_value(); }

 private:
  // False if another process holds it.
  bool take(std::chrono::milliseconds pulse);

  std::filesystem::path path_;
  Descriptor file_;
  std::optional<ir::Cleanup> removal_;
  std::promise<void> released_;
  std::future<void> toucher_;
};

}  // namespace tensir::runtime
