#pragma once

#include <string>

namespace tensir::lower {

struct Kernel {
  std::string name;  // the function's, unless changed before emitting
};

}  // namespace tensir::lower
