R"tensir(#ifndef TENSIR_DEVICE_2
#define TENSIR_DEVICE_2
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <algorithm>
#include <type_traits>

#define TENSIR_PRAGMA(text) _Pragma(#text)
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define TENSIR_UNROLL(factor) TENSIR_PRAGMA(unroll factor)
#else
#define TENSIR_UNROLL(factor)
#endif

// AMD's compiler must be told which memory a pointer is in, or it takes the slower instructions that serve any.
#if defined(__HIP_DEVICE_COMPILE__) && defined(__AMDGCN__)
#define TENSIR_IN(space) __attribute__((address_space(space)))
#else
#define TENSIR_IN(space)
#endif
#define TENSIR_SCRATCH_POINTER TENSIR_IN(3) char*
#define TENSIR_LOCAL(type, address) (*(type##_at*)(address))
#define TENSIR_SCRATCH(type, address) (*(TENSIR_IN(3) type##_at*)(address))
#define TENSIR_GLOBAL(type, address) (*(TENSIR_IN(1) type##_at*)(address))

#ifdef __CUDA_ARCH__
#define TENSIR_STABLE(type, address) __ldg((const type##_at*)(address))
#define TENSIR_FETCH(address) asm volatile("prefetch.global.L2 [%0];" ::"l"(address))
#define TENSIR_IS_GLOBAL(address) __builtin_assume(__isGlobal(address))
#else
#define TENSIR_STABLE(type, address) (*(const TENSIR_IN(1) type##_at*)(address))
#define TENSIR_FETCH(address) (void)(address)
#define TENSIR_IS_GLOBAL(address) (void)(address)
#endif

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
#define TENSIR_START_COPY(type, to, from)                                                         \
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"((unsigned)__cvta_generic_to_shared(to)), \
               "l"(__cvta_generic_to_global(from)), "n"(sizeof(type##_at)) : "memory")
#define TENSIR_FINISH_COPIES() asm volatile("cp.async.wait_all;" ::: "memory")
#else
#define TENSIR_START_COPY(type, to, from) TENSIR_SCRATCH(type, to) = TENSIR_GLOBAL(type, from)
#define TENSIR_FINISH_COPIES()
#endif

namespace TensirDevice2 {

// Temporaries of different types take turns in one memory.
typedef float __attribute__((may_alias)) f32_at;
typedef double __attribute__((may_alias)) f64_at;
typedef int8_t __attribute__((may_alias)) i8_at;
typedef int16_t __attribute__((may_alias)) i16_at;
typedef int32_t __attribute__((may_alias)) i32_at;
typedef int64_t __attribute__((may_alias)) i64_at;
typedef uint8_t __attribute__((may_alias)) u8_at;
typedef uint16_t __attribute__((may_alias)) u16_at;
typedef uint32_t __attribute__((may_alias)) u32_at;
typedef uint64_t __attribute__((may_alias)) u64_at;

// Task n belongs to thread (first + n) mod size.
template <class Count>
TENSIR_FUNCTION Count first_task(Count rank, Count size, Count first) {
  return first % size == 0 ? rank : (rank + size - first % size) % size;
}

}  // namespace TensirDevice2
#endif
)tensir"
