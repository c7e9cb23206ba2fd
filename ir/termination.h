// Ending a program by a signal without leaving files or processes behind.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>

namespace tensir::ir {

// For main(), never for the library. From now on SIGINT, SIGTERM and their like run every Cleanup before they
// end the program, and a write past the file-size limit fails as on a full disk.
void clean_up_on_signals();

// After clean_up_on_signals(): the first SIGINT only makes was_interrupted() true.
void survive_first_interrupt();
bool was_interrupted();

// While the lock is held, no signal ends the program. Hold it from making a thing until its Cleanup exists.
[[nodiscard]] std::unique_lock<std::recursive_mutex> defer_termination();

// Runs an action once: at the end of its scope, or on another thread when a signal ends the program, the
// latest Cleanup first.
class Cleanup {
 public:
  explicit Cleanup(std::function<void()> action);
  ~Cleanup();
  Cleanup(const Cleanup&) = delete;
  Cleanup& operator=(const Cleanup&) = delete;

 private:
  std::function<void()> action_;
  std::uint64_t number_ = 0;  // 0 unless signals are handled
};

}  // namespace tensir::ir
