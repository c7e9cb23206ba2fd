// Which entries of a large result the interpreter should look at.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "ir/call.h"

namespace tensir::interp {

// Consecutive scalars of an argument's buffer.
struct Stretch {
  std::size_t argument = 0;
  ir::ScalarType type = ir::ScalarType::f64;
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

struct Place {
  std::size_t argument = 0;
  std::int64_t position = 0;
  auto operator<=>(const Place&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

// Up to `count` of the places where two results differ: in turn those that differ most, and most for their
// size.
std::vector<Place> most_different(const std::vector<Stretch>& written, const ir::Call& a, const ir::Call& b,
                                  std::size_t count, const std::function<bool(Place)>& is_settled);

// Up to `count` of the places that look skipped: first those that hold a NaN, then those that are as before.
std::vector<Place> seemingly_skipped(const std::vector<Stretch>& written, const ir::Call& before,
                                     const ir::Call& after, std::size_t count,
                                     const std::function<bool(Place)>& is_settled);

}  // namespace tensir::interp
