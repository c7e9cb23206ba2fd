R"tensir(#ifndef TENSIR_KOKKOS_2_TEAMS
#define TENSIR_KOKKOS_2_TEAMS
namespace TensirKokkos2::Teams {

using Queue = Kokkos::DefaultExecutionSpace;
using Member = Kokkos::TeamPolicy<Queue>::member_type;
[[maybe_unused]] constexpr bool on_host = std::is_same<Queue::memory_space, Kokkos::HostSpace>::value;
// A host space limits level 0 to less than a device does, and its level 1 is the same memory.
constexpr int scratch_level = on_host ? 1 : 0;

struct Team {
  Member member;
  uint32_t zero;
  // Kokkos loops over the teams of a block. Out of that loop, compilers would hoist every address that follows from
  // the rank alone, and AMD's every literal too, until registers spill. So both seem to depend on the team.
#ifdef KOKKOS_ENABLE_HIP
  template <class T>
  TENSIR_FUNCTION T literal(T value) const {
    using Words = uint32_t __attribute__((ext_vector_type(sizeof(T) / 4)));
    return __builtin_bit_cast(T, __builtin_bit_cast(Words, value) ^ (number() & zero));
  }
#endif
  TENSIR_FUNCTION uint32_t rank() const { return member.team_rank() + (number() & zero); }
  TENSIR_FUNCTION uint32_t size(uint32_t asked) const { return on_host ? member.team_size() : asked; }
  TENSIR_FUNCTION uint32_t number() const { return member.league_rank(); }
  TENSIR_FUNCTION uint32_t count() const { return member.league_size(); }
  TENSIR_FUNCTION void barrier() const { member.team_barrier(); }
};

struct Atomics {
  static constexpr bool has_narrow = on_host;
  template <class T>
  static TENSIR_FUNCTION void add(T* address, T value) { Kokkos::atomic_add(address, value); }
  template <class Bits>
  static TENSIR_FUNCTION Bits exchange(Bits* address, Bits seen, Bits wanted) { return Kokkos::atomic_compare_exchange(address, seen, wanted); }
};

constexpr int with_room_to_align(int bytes) { return bytes > 0 ? bytes + 16 : 0; }

template <int Scratch, class Functor>
struct RunTeam {
  Functor functor;
  uint32_t zero;
  TENSIR_FUNCTION void operator()(const Member& member) const {
    char* scratch = nullptr;
    if constexpr (Scratch > 0) scratch = (char*)member.team_scratch(int{scratch_level}).get_shmem(Scratch + 16);
#ifdef __CUDA_ARCH__
    if constexpr (Scratch > 0) scratch = (char*)__cvta_shared_to_generic(((unsigned)__cvta_generic_to_shared(scratch) + 15) & ~15u);
    functor(Team{member, zero}, scratch);
#else
    const auto start = (TENSIR_SCRATCH_POINTER)scratch;
    functor(Team{member, zero}, (TENSIR_SCRATCH_POINTER)(((uintptr_t)start + 15) & ~uintptr_t{15}));
#endif
  }
};

// On a host space all functors go through one type, which spares the compiler a parallel_for for each.
template <size_t Words>
struct AnyFunctor {
  void (*run)(const void*, const Member&);
  int64_t functor[Words];
  void operator()(const Member& member) const { run(functor, member); }
};

template <class Space, size_t Words>
void launch_on_host(const char* name, const Space& space, int teams, int threads, int scratch, const AnyFunctor<Words>& functor) {
  const int most = Kokkos::TeamPolicy<Space>(space, 1, 1).team_size_max(functor, Kokkos::ParallelForTag());
  Kokkos::TeamPolicy<Space> policy(space, teams, std::min(threads, most));
  Kokkos::parallel_for(name, policy.set_scratch_size(scratch_level, Kokkos::PerTeam(scratch)), functor);
}

template <int Threads, int Resident, int Scratch, class Space, class Functor>
int launch_teams(const char* name, const Space& space, int64_t teams, const Functor& functor) {
  using Run = RunTeam<Scratch, Functor>;
  const Run run{functor, 0};
  if constexpr (std::is_same<typename Space::memory_space, Kokkos::HostSpace>::value) {
    AnyFunctor<(sizeof(Run) + 255) / 256 * 32> any{};
    any.run = [](const void* bytes, const Member& member) {
      Run copy;
      memcpy(&copy, bytes, sizeof copy);
      copy(member);
    };
    memcpy(any.functor, &run, sizeof run);
    launch_on_host(name, space, (int)teams, Threads, with_room_to_align(Scratch), any);
  } else {
#ifdef KOKKOS_ENABLE_CUDA
    // Bounds the registers as Resident teams would. To ask for those would fail where scratch memory is smaller.
    constexpr int bound = std::min((Threads + 31) / 32 * 32 * Resident, 1024);
#else
    constexpr int bound = (Threads + 63) / 64 * 64;
#endif
    Kokkos::TeamPolicy<Space, Kokkos::LaunchBounds<bound, 1>> policy(space, (int)teams, Threads);
    policy.set_scratch_size(scratch_level, Kokkos::PerTeam(with_room_to_align(Scratch)));
    // Without the hint, Kokkos may pass the functor through constant memory, and wait for the launch before.
    Kokkos::parallel_for(
        name, Kokkos::Experimental::require(policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight), run);
  }
  return 0;
}

}  // namespace TensirKokkos2::Teams
#endif
)tensir"
