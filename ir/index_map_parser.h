#pragma once

#include "ir/lexer.h"

namespace tensir::ir {

// "{ik, kj to ij}"
IndexMap parse_index_map(Lexer& lexer);

}  // namespace tensir::ir
