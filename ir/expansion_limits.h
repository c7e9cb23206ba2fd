#pragma once

#include "ir/syntax_tree.h"

namespace tensir::ir {

// Refuses a program whose calls and expressions would expand past a limit, without expanding any.
void check_expansion_limits(const syntax::Program& program);

}  // namespace tensir::ir
