#pragma once

#include <string>

namespace tensir::backends {

// What a compiler offers in the place of plain vector code.
struct Builtin {
  std::string condition;    // for #if
  std::string expression;   // of a, b and c; or of p and v
  std::string declaration;  // that it needs first
};

}  // namespace tensir::backends
