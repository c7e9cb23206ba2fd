#pragma once

#include <map>
#include <string>

#include "ir/tensor.h"

namespace tensir::interp {

// A user's data, by argument name without the %. Each has the shape that ir::to_memory() takes.
using Given = std::map<std::string, ir::Tensor>;

}  // namespace tensir::interp
