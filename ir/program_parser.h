// From the text of a program to its syntax tree.
#pragma once

#include "ir/syntax_tree.h"

namespace tensir::ir {

// Throws an Error at the first mistake.
syntax::Program parse_program(Source source);

}  // namespace tensir::ir
