// The regions and instructions of one function.
#pragma once

#include "ir/clause_parser.h"

namespace tensir::ir {

// Reads from the opening parenthesis on.
syntax::Function parse_function(Lexer& lexer, const TypeParameters& type_parameters, const Token& name);

}  // namespace tensir::ir
