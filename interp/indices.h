// Walking over the entries of a tensor.
#pragma once

#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

namespace tensir::interp {

using Integers = std::vector<std::int64_t>;

// The sum of indices times strides for every entry, in column-major order.
inline Integers offsets_of(const Integers& extents, const Integers& strides) {
  Integers offsets{0};
  for (std::size_t mode = 0; mode < extents.size(); ++mode) {
    const std::size_t inner = offsets.size();
    offsets.resize(inner * extents[mode]);
    for (std::size_t n = inner; n < offsets.size(); ++n) offsets[n] = offsets[n - inner] + strides[mode];
  }
  return offsets;
}

// The indices of the n-th entry in column-major order.
inline Integers indices_of(std::int64_t n, const Integers& extents) {
  Integers indices;
  for (const std::int64_t extent : extents) {
    indices.push_back(n % extent);
    n /= extent;
  }
  return indices;
}

// Moves on to the next entry in column-major order. False after the last.
inline bool advance(Integers& indices, const Integers& extents) {
  for (std::size_t mode = 0; mode < extents.size(); ++mode) {
    if (++indices[mode] < extents[mode]) return true;
    indices[mode] = 0;
  }
  return false;
}

inline std::int64_t offset_at(const Integers& indices, const Integers& strides) {
  return std::inner_product(indices.begin(), indices.end(), strides.begin(), std::int64_t{0});
}

// For each of the `wanted` letters, its stride in a tensor indexed by `letters`: 0 if it is absent, and the
// diagonal's if it repeats.
inline Integers strides_along(std::string_view wanted, std::string_view letters, const Integers& strides) {
  Integers result(wanted.size());
  for (std::size_t mode = 0; mode < letters.size(); ++mode) {
    const std::size_t place = wanted.find(letters[mode]);
    if (place != std::string_view::npos) result[place] += strides[mode];
  }
  return result;
}

// The extents of the `wanted` letters, all of which are among `letters`.
inline Integers extents_along(std::string_view wanted, std::string_view letters, const Integers& extents) {
  Integers result;
  for (const char letter : wanted) result.push_back(extents[letters.find(letter)]);
  return result;
}

// The distinct letters that are, or are not, among `others`.
inline std::string letters_where(std::string_view letters, bool are_among, std::string_view others) {
  std::string result;
  for (const char letter : letters) {
    const bool is_among = others.find(letter) != std::string_view::npos;
    if (is_among == are_among && result.find(letter) == std::string::npos) result += letter;
  }
  return result;
}

}  // namespace tensir::interp
