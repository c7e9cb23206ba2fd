// TBB's threads, for kernels and probes. They start on first use and stay until the process ends.
#pragma once

#include <functional>

namespace tensir::runtime {

constexpr int most_threads = 1024;

// The struct TensirThreads of docs/kernels.md.
struct ThreadsInC {
  int count = 1;
  void (*parallel_for)(void* context, int tasks, void (*task)(void* closure, int i), void* closure) = nullptr;
  void* context = nullptr;
};

// The caller's thread is one of them. There may be more than there are cores.
ThreadsInC threads_in_c(int count);

// Calls work(0) to work(count - 1), on that many threads.
void on_threads(int count, const std::function<void(int)>& work);

}  // namespace tensir::runtime
