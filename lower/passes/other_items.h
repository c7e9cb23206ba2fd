// Finds out early which items a later item will read through `at`, so that they can be prefetched.
#pragma once

#include "lower/vector/vector_form.h"

namespace tensir::lower {

struct OtherItem {
  Var start = none;  // points to the part that is read
  std::int64_t bytes = 0;
};

// Adds the code that computes the pointers to the block. Leaves out those that cannot be known so early.
std::vector<OtherItem> point_to_other_items(const Program& program, int argument, const Index& item,
                                            Block& block, Var& unused);

}  // namespace tensir::lower
