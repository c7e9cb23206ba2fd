// What execute() checks before it leaves its work to a kernel from tensir.
#ifndef TENSIR_YATETO_GLUE_H
#define TENSIR_YATETO_GLUE_H

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace tensir_yateto {

template <class Real>
inline bool overlap(const Real* a, std::size_t a_size, const Real* b, std::size_t b_size) {
  // One unsigned comparison for a < b + b_size && b < a + a_size.
  return reinterpret_cast<std::uintptr_t>(a) - reinterpret_cast<std::uintptr_t>(b) +
             (a_size * sizeof(Real) - 1) <
         (a_size + b_size) * sizeof(Real) - 1;
}

// Whether the application passes the values that were compiled into a kernel.
template <class Real, std::size_t Size>
inline bool holds(const Real* given, const Real (&values)[Size]) {
  // memcmp is the quick test, but tells 0 from -0.
  return std::memcmp(given, values, sizeof values) == 0 || std::equal(values, values + Size, given);
}

// The same for a constant that the user has declared fixed. Comparing a large matrix in every call costs what
// tensir gains, so with NDEBUG only two of its non-zeros are compared while it stays at the address
// `checked`.
template <class Real, std::size_t Size>
inline bool still_holds(const Real* given, const Real (&values)[Size], std::size_t first, std::size_t last,
                        const Real*& checked) {
  if (given[first] != values[first] || given[last] != values[last]) return false;
#ifdef NDEBUG
  if (Size > 32 && given == checked) return true;
#endif
  if (!holds(given, values)) return false;
  checked = given;
  return true;
}

template <class Real>
inline void prefetch(const Real* start, std::size_t size) {
  if (!start) return;
  for (std::size_t i = 0; i < size; i += 64 / sizeof(Real)) __builtin_prefetch(start + i, 0, 2);
}

// Returns false, on which execute() goes on to YATeTo's code.
__attribute__((cold)) inline bool decline(std::atomic<bool>& told, const char* kernel, const char* reason) {
#if defined(TENSIR_YATETO_STRICT)
  (void)told;
  std::fprintf(stderr, "tensir: cannot run %s: %s\n", kernel, reason);
  std::abort();
#elif defined(TENSIR_YATETO_QUIET)
  (void)told, (void)kernel, (void)reason;
#else
  if (!told.load(std::memory_order_relaxed) && !told.exchange(true))
    std::fprintf(stderr, "tensir: a call of %s runs YATeTo's code: %s\n", kernel, reason);
#endif
  return false;
}

}  // namespace tensir_yateto

#endif
