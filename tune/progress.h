// A run's progress on standard error.
#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "runtime/stopwatch.h"
#include "tune/settings.h"

namespace tensir::tune {

// On a terminal, one line that is redrawn and finally cleared. Elsewhere, a plain line for each new best and
// every few seconds.
class ProgressLine {
 public:
  ProgressLine(std::string function, double budget, bool has_group);
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void update(const Progress& progress);

 private:
  [[nodiscard]] std::string text() const;
  void redraw_until_done();

  std::string function_;
  double budget_;
  bool has_group_;
  runtime::Stopwatch watch_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Progress progress_;
  double printed_at_ = 0;
  bool done_ = false;
  std::thread painter_;
};

}  // namespace tensir::tune
