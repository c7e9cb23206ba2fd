#pragma once

#include "lower/vector/vector_form.h"

namespace tensir::lower {

// Gives every definition a variable of its own.
void renumber(Block& block, Var first_free);

}  // namespace tensir::lower
