// Seeded choices that are the same with every standard library, unlike its distributions.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <vector>

namespace tensir::interp {

class Random {
 public:
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0)
      : engine_(seed * 0x9e3779b97f4a7c15 + stream) {}

  std::uint64_t bits() { return engine_(); }
  // Both ends are included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(bits() % static_cast<std::uint64_t>(high - low + 1));
  }
  double fraction() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }
  bool chance(double probability) { return fraction() < probability; }
  int sign() { return chance(0.5) ? 1 : -1; }

  template <class Container>
  auto pick(const Container& choices) {
    return choices[between(0, std::ssize(choices) - 1)];
  }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }
  template <class Container>
  void shuffle(Container& items) {
    for (std::int64_t last = std::ssize(items) - 1; last > 0; --last)
      std::swap(items[last], items[between(0, last)]);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace tensir::interp
