// What execute() and a batch call check before they leave their work to a kernel from tensir.
#ifndef TENSIR_YATETO_GLUE_H
#define TENSIR_YATETO_GLUE_H

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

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

// By their bits, since a comparison may take a NaN for zero under -ffast-math.
template <std::size_t... Offsets, class Real>
inline bool are_zero(const Real* given) {
  typename std::conditional<sizeof(Real) == 4, std::uint32_t, std::uint64_t>::type bits, all = 0;
  const int each[] = {(std::memcpy(&bits, given + Offsets, sizeof bits), all |= bits, 0)...};
  (void)each;
  return all << 1 == 0;  // without the sign
}

// A batch has no other code to go on to.
template <class Real, std::size_t Size>
inline void require(const Real* given, const Real (&values)[Size], const char* kernel, const char* tensor) {
  if (given && holds(given, values)) return;
  const std::string reason =
      given
          ? " does not have the values that were compiled in; export with --scale if the application scales "
            "it, or with --variable if it changes it"
          : " is not set in the kernel object";
  const std::string message = std::string("tensir: cannot run a batch of ") + kernel + ": " + tensor + reason;
#ifdef __cpp_exceptions
  throw std::invalid_argument(message);
#else
  std::fprintf(stderr, "%s\n", message.c_str());
  std::abort();
#endif
}

// execute() has no way to say that it did nothing.
inline void require_launch(int status, const char* kernel) {
  if (status == 0) return;
  std::fprintf(
      stderr, "tensir: cannot launch %s: %s %d\n", kernel,
      status == -1 ? "its temporary memory is missing or not aligned; status" : "the runtime's error is",
      status);
  std::abort();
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
