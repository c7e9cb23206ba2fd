// How a kernel is run in a process of its own, and what comes of it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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

inline std::string_view name_of(Outcome::Kind kind) {
  constexpr std::array<std::string_view, 5> names{"returned", "failed", "crashed", "hung", "stray access"};
  return names.at(static_cast<std::size_t>(kind));
}

struct Timings {
  Outcome outcome;
  std::vector<Timing> kernels;
  double peak_flops = 0;  // if asked for
};

}  // namespace tensir::runtime
