// Data files of groups, whose items may be the first mode or the last.
#pragma once

#include <string>

#include "interp/trials.h"

namespace tensir::cli {

// Moves the items of each given group to the last mode, and tells whether they came first. A shape that reads
// both ways follows `are_first`, or else the other groups; if they do not tell, the items are last.
bool put_items_last(interp::Given& given, const ir::Function& function, bool are_first = false);

ir::Tensor with_items_first(const ir::Tensor& items_last);

// A line for each argument, with the shapes that its file may have.
std::string expected_shapes(const ir::Function& function);

}  // namespace tensir::cli
