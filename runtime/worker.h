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
#include "runtime/timing.h"

namespace tensir::runtime {

// Where each buffer lies between two unmapped regions. Canaries fill the rest of its pages, and an argument
// that the function never writes is read-only.
enum class Placement : std::uint8_t {
  ends_at_guard,
  starts_at_guard,
  off_by_one_scalar,  // one scalar past the start of a page
};

struct Outcome {
  enum class Kind : std::uint8_t {
    returned,
    failed,  // it could not be loaded, or returned non-zero
    crashed,
    hung,
    stray_access,  // it touched a guard or a canary, or wrote to a read-only argument
  };
  Kind kind = Kind::returned;
  std::string message;  // "wrote 8 bytes past the end of %Q"; empty when it returned
};

inline bool ok(const Outcome& outcome) { return outcome.kind == Outcome::Kind::returned; }
std::string_view name_of(Outcome::Kind kind);

struct Timings {
  Outcome outcome;
  std::vector<Timing> kernels;
  double peak_flops = 0;  // if asked for
};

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
