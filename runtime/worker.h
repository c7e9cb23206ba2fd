// A second process that runs kernels, so that a bad one costs only itself.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/call.h"
#include "runtime/kernel.h"
#include "runtime/outcome.h"

namespace tensir::runtime {

// The program that serves as every later Worker. Until this is called, it is the running one, started again.
void set_worker_program(std::string path);

// The process starts on first use and again after a crash, and ends with its parent. A Worker serves one
// thread at a time.
class Worker {
 public:
  // `cancelled` is asked many times a second; true acts like the time limit.
  explicit Worker(std::function<bool()> cancelled = {});
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  // Runs the call in guarded memory, and updates it if the kernel returned. Time limits are in seconds.
  Outcome run(const Binary& binary, const ir::Function& function, ir::Call& call,
              Placement placement = Placement::ends_at_guard, double time_limit = 30);

  // Sets the data for time(), as a Batch of that many items. A repeat runs a window of them, or else all.
  void set_batch(const ir::Function& function, ir::Call call, std::int64_t items,
                 std::int64_t window = INT64_MAX);
  // Times the kernels in turn, and with them the FMA peak of the type `peak`.
  Timings time(const std::vector<Binary>& binaries, const TimingOptions& options, double time_limit,
               std::optional<ir::ScalarType> peak = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tensir::runtime
