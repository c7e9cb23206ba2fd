// From a syntax tree to canonical text, with the writer's comments and choices.
#pragma once

#include <string>

#include "ir/module.h"
#include "ir/syntax_tree.h"

namespace tensir::ir {

// The instance tells where the columns of a constant begin.
std::string format_program(const syntax::Program& program, const Module& instance);

}  // namespace tensir::ir
