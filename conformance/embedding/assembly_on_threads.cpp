// Shares long calls of @assemble among threads, with numberings that make few or all updates collide.
#include <algorithm>
#include <cstdio>
#include <random>
#include <thread>
#include <vector>

#include "assemble.h"

namespace {

constexpr int items = 30011, item_nodes = 20, nodes = 200000, first = 3;

void at_once(void*, int tasks, void (*task)(void*, int), void* closure) {
  std::vector<std::thread> threads;
  threads.reserve(tasks);
  for (int i = 0; i < tasks; ++i) threads.emplace_back(task, closure, i);
  for (std::thread& thread : threads) thread.join();
}

void backwards(void*, int tasks, void (*task)(void*, int), void* closure) {
  while (tasks > 0) task(closure, --tasks);
}

// V, and then Sum and Least.
std::vector<double> assembled(const TensirThreads& threads, const std::vector<int>& numbers,
                              const std::vector<double>& u) {
  std::vector<double> results(2 * nodes + 2, 1);
  tensir_assemble_with_threads(&threads, nullptr, first, items - first, numbers.data(), u.data(),
                               results.data(), &results[2 * nodes], &results.back());
  return results;
}

std::vector<double> expected(const std::vector<int>& numbers, const std::vector<double>& u) {
  std::vector<double> results(2 * nodes + 2, 1);
  for (int i = first * item_nodes; i < items * item_nodes; ++i) {
    const double value = numbers[i] < 0 ? 0 : u[numbers[i]];
    for (int c = 0; c < 2 && numbers[i] >= 0; ++c) results[2 * numbers[i] + c] += 3 * value;
    results[2 * nodes] += value;
    results.back() = std::min(results.back(), value);
  }
  return results;
}

}  // namespace

int main() {
  std::mt19937 random(1);
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  std::vector<double> whole(nodes), rounded(nodes);
  for (int i = 0; i < nodes; ++i) rounded[i] = (whole[i] = below(2001) - 1000) / 7;
  int failures = 0;
  for (int kind = 0; kind < 5; ++kind) {
    std::vector<int> numbers(items * item_nodes);
    for (int i = 0; i < items * item_nodes; ++i) {
      const int local = i / item_nodes * 6 + below(40);
      const int choices[] = {local, nodes - 1 - local, below(nodes), 7,
                             i < items * 10 ? -1 : below(3) * 99999};
      numbers[i] = below(16) == 0 ? -1 : choices[kind];
    }
    for (const int count : {1, 2, 5}) {
      const bool is_right = assembled({count, at_once, nullptr}, numbers, whole) == expected(numbers, whole);
      const bool repeats = assembled({count, at_once, nullptr}, numbers, rounded) ==
                           assembled({count, backwards, nullptr}, numbers, rounded);
      if (is_right && repeats) continue;
      std::printf("numbering %d on %d threads %s\n", kind, count,
                  is_right ? "has other bits again" : "is wrong");
      ++failures;
    }
  }
  return failures;
}
