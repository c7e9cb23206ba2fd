// Deliberate faults in the vector form, of the kinds that a wrong lowering makes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "lower/vector/vector_form.h"

namespace tensir::conformance {

enum class FaultKind : std::uint8_t {
  dropped_term,
  swapped_index,
  wrong_sign,
  short_loop,
  stray_write,
  wrong_factor
};

inline constexpr std::array<std::string_view, 6> fault_kind_names{
    "dropped term", "swapped index", "wrong sign", "short loop", "stray write", "wrong factor"};

// Puts one fault in a place that the seed picks, and says where. Does nothing if the kernel has no such
// place.
std::optional<std::string> mutate(lower::Kernel& kernel, FaultKind kind, std::uint64_t seed);

}  // namespace tensir::conformance
