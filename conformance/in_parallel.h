#pragma once

#include <atomic>
#include <functional>
#include <thread>
#include <vector>

#include "runtime/process.h"

namespace tensir::conformance {

// Calls `work`, which must not throw, for each number below `count`, on all cores.
inline void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads(runtime::available_cores());
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (std::size_t i = next++; i < count; i = next++) work(i);
    });
  }
}

}  // namespace tensir::conformance
