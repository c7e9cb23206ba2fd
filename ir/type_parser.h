// Types and shapes.
#pragma once

#include "ir/lexer.h"
#include "ir/syntax_tree.h"

namespace tensir::ir {

// A parameter may start a number as well.
bool starts_type(const Token& token);
syntax::Type parse_type(Lexer& lexer);

// "9x9"
syntax::Shape parse_pattern_shape(Lexer& lexer);
std::string to_string(const syntax::Shape& shape);

}  // namespace tensir::ir
