// Pragmas that keep a kernel's floating-point meaning, whatever flags its source is compiled with.
#pragma once

#include <string_view>

namespace tensir::backends {

// Undoes -ffast-math and its parts until `end_of_exact_math`, or stops a compiler that cannot.
extern const std::string_view exact_math;
extern const std::string_view end_of_exact_math;

// Within those, keeps Clang from computing in lanes and branches where the source does not. GCC never does.
extern const std::string_view no_speculation;

}  // namespace tensir::backends
