// The operands, regions and result of any instruction, for code that need not know which one it has.
#pragma once

#include <type_traits>
#include <vector>

#include "ir/instruction.h"

namespace tensir::ir {

enum class Effect : std::uint8_t {
  reads,   // a scalar, or entries of a memref
  writes,  // entries of a memref, which it may read first
  views,   // the instruction's result is part of this memref or group
  stops,   // the temporary's lifetime
};

template <bool IsConst>
struct Parts {
  template <class T>
  using Pointer = std::conditional_t<IsConst, const T*, T*>;
  struct Use {
    Pointer<Operand> operand;
    Effect effect;
  };

  std::vector<Use> operands;  // with what its regions yield
  std::vector<Pointer<Region>> regions;
  std::vector<ValueId> results;
};

Parts<true> parts_of(const Instruction& instruction);
Parts<false> parts_of(Instruction& instruction);

// Calls `visit` for each instruction in the order written, before those in its regions.
template <class AnyRegion, class Visit>
void for_each_instruction(AnyRegion& region, const Visit& visit) {
  for (auto& instruction : region.instructions) {
    visit(instruction);
    for (auto* inner : parts_of(instruction).regions) for_each_instruction(*inner, visit);
  }
}

}  // namespace tensir::ir
