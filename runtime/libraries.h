// The flags for the libraries that a kernel may call. Each throws an ir::Error if its library is missing.
#pragma once

#include "runtime/compiler.h"

namespace tensir::runtime {

void add_blis(Compiler& compiler);
void add_eigen(Compiler& compiler);
void add_libxsmm(Compiler& compiler);

}  // namespace tensir::runtime
