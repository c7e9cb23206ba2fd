#pragma once

#include <cstdint>
#include <random>
#include <vector>

namespace tensir::plan {

// The standard's distributions differ between libraries, and a seed must mean the same everywhere. For the
// same reason, no call should have two draws among its arguments.
class RandomDraws {
 public:
  explicit RandomDraws(std::uint64_t seed) : random_(seed) {}

  std::int64_t below(std::size_t count) { return static_cast<std::int64_t>(random_() % count); }
  bool one_in(std::size_t count) { return below(count) == 0; }
  template <class T>
  T any(const std::vector<T>& values) {
    return values[below(values.size())];
  }

 private:
  std::mt19937_64 random_;
};

}  // namespace tensir::plan
