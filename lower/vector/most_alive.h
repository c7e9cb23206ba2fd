#pragma once

#include "lower/vector/vector_form.h"

namespace tensir::lower {

// The most values that need a register at once.
std::size_t most_alive(const Block& block);

}  // namespace tensir::lower
