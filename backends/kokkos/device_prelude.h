// What all device sources share. Its name changes with its text, since sources of several releases may be
// joined.
#pragma once

#include <string_view>

namespace tensir::backends {

constexpr std::string_view device_prelude = R"prelude(#ifndef TENSIR_DEVICE_1
#define TENSIR_DEVICE_1
#include <math.h>
#include <stdint.h>
#include <string.h>

#include <algorithm>
#include <type_traits>

#define TENSIR_PRAGMA(text) _Pragma(#text)
#define TENSIR_OUTLINED __attribute__((noinline)) KOKKOS_FUNCTION
#define TENSIR_AT(type, address) (*(type##_at*)(address))
#ifdef __CUDA_ARCH__
#define TENSIR_READ(type, address) __ldg((const type##_at*)(address))
#define TENSIR_PREFETCH(address) asm volatile("prefetch.global.L2 [%0];" ::"l"(address))
#define TENSIR_IS_SCRATCH(address) __builtin_assume(__isShared(address))
#else
#define TENSIR_READ(type, address) (*(const type##_at*)(address))
#define TENSIR_PREFETCH(address) (void)(address)
#define TENSIR_IS_SCRATCH(address) (void)(address)
#endif
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define TENSIR_UNROLL(factor) TENSIR_PRAGMA(unroll factor)
#else
#define TENSIR_UNROLL(factor)
#endif

namespace TensirDevice1 {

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

template <class Space>
constexpr bool on_host = std::is_same<typename Space::memory_space, Kokkos::HostSpace>::value;
// A host space limits level 0 to less than a device does, and its level 1 is the same memory.
template <class Space>
constexpr int scratch_level = on_host<Space> ? 1 : 0;
template <class Space>
using Team = typename Kokkos::TeamPolicy<Space>::member_type;

// Task n belongs to thread (first + n) mod size.
template <class Count>
KOKKOS_INLINE_FUNCTION Count first_task(Count rank, Count size, Count first) {
  return rank >= first % size ? rank - first % size : rank + size - first % size;
}

// On CUDA, Kokkos gives each team a block, and still loops over the teams of a block. Out of that loop ptxas would
// hoist constants until registers spill, so the thread ends here. Only scratch of level 1 would need a release.
KOKKOS_INLINE_FUNCTION void finish([[maybe_unused]] int league_size) {
#ifdef __CUDA_ARCH__
  if ((int)gridDim.x < league_size) __trap();
  asm volatile("exit;" ::: "memory");
  __builtin_unreachable();  // so that an outlined launch saves no registers for its caller
#endif
}

// Teams that have a part of the workspace each: about as many as run at once, in 1 GiB at most.
// A multiprocessor holds `resident` of them, and counts for 1,536 or 2,048 in the concurrency.
template <class Space>
int64_t teams_with_workspace(const Space& space, int64_t blocks, int64_t resident, int64_t bytes) {
  const int64_t at_once = on_host<Space> ? space.concurrency() : space.concurrency() / 1536 * resident;
  return std::max<int64_t>(std::min({blocks, at_once, (int64_t{1} << 30) / bytes}), 1);
}

// On a host space all functors go through one type, which spares the compiler a parallel_for for each.
template <class Space, size_t Words>
struct AnyFunctor {
  void (*run)(const void*, const Team<Space>&);
  int64_t functor[Words];
  void operator()(const Team<Space>& team) const { run(functor, team); }
};

template <class Space, size_t Words>
void launch_on_host(const char* name, const Space& space, int teams, int threads, int scratch,
                    const AnyFunctor<Space, Words>& functor) {
  const int most = Kokkos::TeamPolicy<Space>(space, 1, 1).team_size_max(functor, Kokkos::ParallelForTag());
  Kokkos::TeamPolicy<Space> policy(space, teams, std::min(threads, most));
  Kokkos::parallel_for(name, policy.set_scratch_size(scratch_level<Space>, Kokkos::PerTeam(scratch)), functor);
}

template <int Threads, int Resident, class Space, class Functor>
void launch_teams(const char* name, const Space& space, int64_t teams, int scratch, const Functor& functor) {
  if constexpr (on_host<Space>) {
    AnyFunctor<Space, (sizeof(Functor) + 255) / 256 * 32> any{};
    any.run = [](const void* bytes, const Team<Space>& team) {
      Functor copy;
      memcpy(&copy, bytes, sizeof copy);
      copy(team);
    };
    memcpy(any.functor, &functor, sizeof functor);
    launch_on_host(name, space, (int)teams, Threads, scratch, any);
  } else {
    // Bounds the registers as Resident teams would. To ask for those would fail where scratch memory is smaller.
    constexpr int bound = (Threads + 31) / 32 * 32 * Resident;
    Kokkos::TeamPolicy<Space, Kokkos::LaunchBounds<bound, 1>> policy(space, (int)teams, Threads);
    policy.set_scratch_size(scratch_level<Space>, Kokkos::PerTeam(scratch));
    // Without the hint, Kokkos may pass the functor through constant memory, and wait for the launch before.
    Kokkos::parallel_for(
        name, Kokkos::Experimental::require(policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight), functor);
  }
}

}  // namespace TensirDevice1
#endif
)prelude";

}  // namespace tensir::backends
