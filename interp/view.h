#pragma once

#include <cstdint>

#include "ir/type.h"

namespace tensir::interp {

struct View {
  enum class Root : std::uint8_t { argument, temporary, constant };
  Root root = Root::argument;
  std::size_t number = 0;  // of the argument, of the alloca's value, or of the constant
  std::int64_t start = 0;  // in scalars
  std::int64_t step = 1;   // the width of an interleaved block
  const ir::MemrefType* type = nullptr;
  int owner = 0;         // the depth of the apply_along_axis whose result it is part of
  std::size_t life = 0;  // tells apart the temporaries that one alloca makes, in a History
  static constexpr std::size_t not_taken = SIZE_MAX;
  std::size_t taken = not_taken;  // which of the TakenItems it is part of
};

}  // namespace tensir::interp
