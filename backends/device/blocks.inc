R"tensir(#ifndef TENSIR_BLOCKS_1
#define TENSIR_BLOCKS_1
namespace TENSIR_RUNTIME(Tensir1) {

using Queue = void*;  // a stream
[[maybe_unused]] constexpr bool on_host = false;

struct Team {
  TENSIR_FUNCTION uint32_t rank() const { return threadIdx.x; }
  TENSIR_FUNCTION uint32_t size(uint32_t asked) const { return asked; }
  TENSIR_FUNCTION uint32_t number() const { return blockIdx.x; }
  TENSIR_FUNCTION uint32_t count() const { return gridDim.x; }
  TENSIR_FUNCTION void barrier() const { __syncthreads(); }
};

struct Atomics {
  static constexpr bool has_narrow = false;
  template <class T>
  static TENSIR_FUNCTION void add(T* address, T value) { atomicAdd(address, value); }
  template <class Bits>
  static TENSIR_FUNCTION Bits exchange(Bits* address, Bits seen, Bits wanted) { return atomicCAS(address, seen, wanted); }
};

template <int Threads, int Resident, int Scratch, class Functor>
__global__ void TENSIR_BOUNDS(Threads, Resident) run_team(const Functor functor) {
  __shared__ __attribute__((aligned(16))) char scratch[Scratch > 0 ? Scratch : 1];
  functor(Team{}, (TENSIR_SCRATCH_POINTER)scratch);
}

template <int Threads, int Resident, int Scratch, class Functor>
int launch_teams(const char*, Queue stream, int64_t teams, Functor functor) {
  void (*const kernel)(Functor) = run_team<Threads, Resident, Scratch, Functor>;
  void* arguments[] = {&functor};
  return (int)TENSIR_RUNTIME(LaunchKernel)((const void*)kernel, dim3((unsigned)teams), dim3(Threads), arguments, 0,
                                           (TENSIR_RUNTIME(Stream_t))stream);
}

}  // namespace
#endif
)tensir"
