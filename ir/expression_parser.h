// Numbers, operands and expressions.
#pragma once

#include "ir/lexer.h"
#include "ir/syntax_tree.h"

namespace tensir::ir {

syntax::Expression literal_expression(const Literal& literal, Span span);

// A literal, a parameter, or arithmetic on whole numbers in parentheses.
syntax::Expression parse_number(Lexer& lexer);
// The same without floats. `what` names it in an error.
syntax::Expression parse_integer(Lexer& lexer, std::string_view what);
// Arithmetic on whole numbers that needs no parentheses: a parameter's default.
syntax::Expression parse_whole_arithmetic(Lexer& lexer);
// A name or a number.
syntax::Expression parse_operand(Lexer& lexer);

syntax::Expression parse_expression(Lexer& lexer);
// Whether the next tokens are the likes of `add %a, %b`, and no expression.
bool at_scalar_instruction(Lexer& lexer);
// Up to its types, as an expression with one operation.
syntax::Expression parse_scalar_instruction(Lexer& lexer);

// One token: f32, !real or $T.
syntax::Name parse_scalar_type_name(Lexer& lexer);

}  // namespace tensir::ir
