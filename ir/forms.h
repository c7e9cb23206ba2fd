// The syntax of each instruction but the scalar ones and `call`: its clauses, and how they make its struct.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "ir/instruction.h"

namespace tensir::ir {

// What may follow an instruction's word. Every type but those of `new_type` and `counter` may be left out.
enum class Clause : std::uint8_t {
  map,              // {ik, kj to ij},
  fold,             // add
  tiling,           // dims<0> tiles<4> outer<1,0>
  pad,              // pad<0.0>
  comma,            // may be left out
  operand,          // %A
  two_operands,     // %A, %B : T to U
  operands,         // %A, %B, %C : T, U to V
  gathered,         // %U[%at], %u : T, U to V
  scattered,        // %w, %W[%at] : T, U to V, with the indices as the second operand
  factors,          // alpha, %A, %B, beta, %C : T, U to V
  precision,        // in f64
  item,             // `, %offset` or `at %n`
  indices,          // [%i,2]
  slices,           // [%i,1:3]
  operand_type,     // : T
  checked_type,     // the same, which `fmt` drops
  view_types,       // : T to U
  reshaped_types,   // the same, where `to U` must stand
  new_type,         // : T
  counter,          // i32 %i = 0 to 4 { ... }
  region,           // { ... }
  else_region,      // else { ... }, which may be left out
  function,         // (%a: T, %b: U) { ... }
  scalar_function,  // (%a: T, %b: U) { ... yield %c }
  passes,           // 50 (%a: T = %x, %b = 0.0) { ... yield %c, %d until %e }
};

// The clauses of one instruction, with names resolved and numbers evaluated.
struct Clauses {
  struct Attribute {
    std::vector<Operand> operands;
    Span span;
  };

  ValueId result{};
  std::vector<ValueId> results;
  Fold fold = Fold::add;
  IndexMap map;
  std::map<std::string_view, Attribute> attributes;
  std::vector<Operand> operands;
  std::vector<std::variant<Operand, Subview::Range>> subscripts;
  std::optional<StatedType> type;
  std::vector<Region> regions;
  std::vector<Operand> yielded;
  std::optional<Operand> until;
};

struct Form {
  enum class Gives : std::uint8_t {
    nothing,
    value,
    values,
    view,  // whose type, if it is stated, is Clauses::type
  };
  std::string_view word;
  Gives gives = Gives::nothing;
  std::vector<Clause> clauses;
  Operation (*build)(Clauses& clauses) = nullptr;
  std::optional<std::size_t> inputs;  // of `factors`; one or more if empty
  bool beta_is_optional = false;
};

const Form* find_form(std::string_view word);  // null if there is none

}  // namespace tensir::ir
