// Types, and the top-level names that they and operands refer to.
#pragma once

#include <string>
#include <unordered_map>

#include "ir/lexer.h"

namespace tensir::ir {

struct Globals {
  struct FunctionName {};
  using Meaning = std::variant<std::shared_ptr<const Pattern>, ConstantId, FunctionName>;

  // Throws for a name that is not yet defined.
  [[nodiscard]] const Meaning& look_up(const Lexer& lexer, const Token& name) const;

  // Keys keep their sigil, and point into the source.
  std::unordered_map<std::string_view, Meaning> names;
  std::unordered_map<std::string_view, Type> aliases;
};

bool starts_type(const Token& token);
StatedType parse_type(Lexer& lexer, const Globals& globals);
// "9x9"
std::vector<std::int64_t> parse_pattern_shape(Lexer& lexer);

}  // namespace tensir::ir
