#pragma once

#include "lower/vector/vector_form.h"

namespace tensir::lower {

// Code that prefetches what `item` will read of a group through `at`, one block for each place that does. It
// covers the places whose item follows by integer arithmetic from entries of the item's own groups.
std::vector<Block> prefetch_other_items(const Program& program, int argument, const Index& item, Var& unused);

}  // namespace tensir::lower
