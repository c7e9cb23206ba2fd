#pragma once

#include "lower/vector/vector_form.h"

namespace tensir::lower {

// The widest piece of a vector that CPUs insert from memory, or extract to it, in one instruction. Their
// cheap shuffles stay within such pieces too.
constexpr int piece_bytes = 16;

// Scattered lanes move in pieces of this many: each lies adjacent in memory, or is absent as a whole.
inline int lanes_in_piece(const Lanes& lanes, ValueType type) {
  int count = piece_bytes / ir::size_of(type.scalar);
  for (int lane = 1; lane < type.lanes; ++lane) {
    const std::int64_t before = lanes.offsets[lane - 1];
    if (lanes.offsets[lane] == (before == Lanes::absent ? before : before + 1)) continue;
    while (lane % count != 0) count /= 2;
  }
  return count < type.lanes ? count : type.lanes / 2;
}

}  // namespace tensir::lower
