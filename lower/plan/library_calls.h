// Which products of a function a library computes.
#pragma once

#include "lower/plan/draft.h"

namespace tensir::lower {

// First a draft in which the library computes every matrix product, and then some in which it gets only the
// largest ones. The other nests are vectorized. None if there is no such product.
std::vector<Draft> drafts_with_calls(const Draft& plain, Library library);

}  // namespace tensir::lower
