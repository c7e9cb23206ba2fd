#include "backends/float_options.h"

namespace tensir::backends {

// Clang still takes liberties with calls, choices and negations under `precise`, unless they may trap. From
// version 17 it marks parameters as finite whatever the pragmas say.
const std::string_view exact_math = R"(#ifdef __clang__
#if (defined(__x86_64__) || __clang_major__ >= 16) && !defined(__HIP_DEVICE_COMPILE__) && !defined(__CUDA_ARCH__)
#define TENSIR_FLOAT_CONTROL
#pragma float_control(precise, on, push)
#endif
#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
#if !defined(TENSIR_FLOAT_CONTROL) || __clang_major__ >= 17
#error "with -ffast-math, -Ofast or -ffinite-math-only, this compiler would lose NaNs and infinities: add -fno-fast-math for this file"
#endif
#pragma clang fp exceptions(maytrap)
#endif
#else
#pragma GCC push_options
#if defined(__GCC_IEC_559) && __GCC_IEC_559 == 0
#pragma GCC optimize("no-fast-math", "no-unsafe-math-optimizations", "no-finite-math-only", "signed-zeros")
#pragma GCC optimize("no-associative-math", "no-reciprocal-math", "trapping-math", "no-math-errno")
#endif
#endif
static_assert(sizeof 0.5 == sizeof(double), "-fsingle-precision-constant would round this kernel's constants");
)";

const std::string_view end_of_exact_math = R"(#ifndef __clang__
#pragma GCC pop_options
#elif defined(TENSIR_FLOAT_CONTROL)
#pragma float_control(pop)
#endif
)";

const std::string_view no_speculation = R"(#ifdef TENSIR_FLOAT_CONTROL
#pragma clang fp exceptions(maytrap)
#endif
)";

}  // namespace tensir::backends
