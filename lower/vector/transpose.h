#pragma once

#include <functional>

#include "lower/vector/vector_form.h"

namespace tensir::lower {

// Lane j of row i becomes lane i of row j. With fewer rows than lanes, squares lie side by side, and each is
// turned by itself.
void transpose(const std::function<Var()>& fresh, Block& block, ValueType type, std::vector<Var>& rows);

}  // namespace tensir::lower
