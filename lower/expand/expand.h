// Unrolls the loop form against its zeros, into the vector form.
#pragma once

#include "lower/expand/expansion.h"

namespace tensir::lower {

// The blocks that a body must be right for.
enum class PartOfCall : bool { any, middle };

// A variable may be defined more than once in the result; renumber() mends that.
Kernel expand(const Program& program, const Zeros& zeros, const Memory& memory, int vector_bytes,
              int vector_registers, PartOfCall part = PartOfCall::any);

// One statement alone, for the cost model.
Block expand_statement(Expansion& expansion, const Statement& statement);

}  // namespace tensir::lower
