#pragma once

#include "lower/vector/vector_form.h"

namespace tensir::lower {

// Prefetches the entries of global tensors that a later block will gather and scatter by the indices in a
// group. Returns whether there are any.
bool prefetch_nodes(Kernel& kernel, const Program& program, const Prefetching& indices, Var is_long,
                    Var& unused);

}  // namespace tensir::lower
