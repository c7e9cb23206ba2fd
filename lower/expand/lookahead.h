#pragma once

#include "lower/vector/vector_form.h"

namespace tensir::lower {

// Makes each trip prefetch the cache lines that the loop touches `trips_ahead` trips later. What the inner
// loops of a sum read is left to the core, which follows those streams by itself.
void add_lookahead(For& loop, std::int64_t trips_ahead);

}  // namespace tensir::lower
