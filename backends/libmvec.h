// glibc's vector math functions, which -lm brings and which stay within 4 ulp.
#pragma once

#include "backends/builtin.h"
#include "lower/vector/vector_form.h"

namespace tensir::backends {

// For a type that fills a vector register with floats. The call raises invalid, divide-by-zero and overflow
// only where the scalar function does.
Builtin from_libmvec(ir::ScalarOp op, lower::ValueType type, const std::string& vector);

}  // namespace tensir::backends
