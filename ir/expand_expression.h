// From an expression to the scalar instructions that it stands for.
#pragma once

#include "ir/function_builder.h"

namespace tensir::ir {

// Where a type comes from, if from anywhere.
using TypeOrigin = std::variant<std::monostate, ScalarType, TypedLike>;

struct ExpressionContext {
  const syntax::Name* result = nullptr;  // the name that the text gives its value
  std::optional<ScalarType> stated;      // of the last operation's operands
  TypeOrigin wanted;                     // for the value, where only literals make it
  Span span;                             // of the last instruction
};

// Appends the instructions to `region`, and gives the value. A lone name or number needs none.
Operand expand_expression(const Globals& globals, FunctionBuilder& builder,
                          const syntax::Expression& expression, const ExpressionContext& context,
                          Region& region);

}  // namespace tensir::ir
