// What a function's text leaves open, and the verifier settles as it comes to each value.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/instruction.h"

namespace tensir::ir {

// The operand whose scalar type a scalar instruction takes.
struct TypedLike {
  Operand operand;
  bool is_result = false;  // the memref that a region yields to, and no operand of the instruction
};

// What a value must be where it is only passed on, so that no instruction checks it.
struct Demand {
  Span span;
  std::string place;         // "%x of @g"
  std::optional<Type> type;  // up to strides; any scalar type if empty
  const char* rule = "";
};

void check_demand(const Source& source, const Demand& demand, const Type& given);

struct Inference {
  [[nodiscard]] bool is_open(ValueId id) const { return open[static_cast<std::size_t>(id)]; }

  std::vector<bool> open;                   // for each value: whether its type was left out
  std::map<ValueId, TypedLike> typed_like;  // by the instruction's result
  std::multimap<ValueId, Demand> demands;
};

}  // namespace tensir::ir
