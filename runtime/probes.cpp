#include "runtime/probes.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <vector>

#include "runtime/threads.h"

namespace tensir::runtime {
namespace {

// Twelve independent chains hide a latency of 6 on two pipes, and fit in 16 registers. The loops are in
// assembly, because compilers that tune for AMD's cores split a chain of FMAs into multiplications and
// additions. `\r` stands for each chain's register; register 12 holds the factor.
constexpr int chains = 12;
constexpr std::int64_t trips_per_repeat = 1024;
#define EACH_CHAIN(INSTRUCTION) ".irp r,0,1,2,3,4,5,6,7,8,9,10,11\n" INSTRUCTION "\n.endr\n"

struct FmaLoop {
  int vector_bytes = 0;
  void (*run)(std::int64_t trips, const void* factor) = nullptr;
};

#if defined(__x86_64__)

#define X86_LOOP(START, STEP, END)                                                                         \
  [](std::int64_t trips, const void* factor) {                                                             \
    asm volatile(START "1:\n" EACH_CHAIN(STEP) "dec %0\njnz 1b\n" END                                      \
                 : "+r"(trips)                                                                             \
                 : "r"(factor)                                                                             \
                 : "cc", "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", \
                   "xmm9", "xmm10", "xmm11", "xmm12", "xmm13");                                            \
  }
#define AVX_LOOP(TYPE, REG)                                                        \
  X86_LOOP("vmovups (%1), %%" REG "12\n" EACH_CHAIN("vmovups (%1), %%" REG "\\r"), \
           "vfmadd231" TYPE " %%" REG "12, %%" REG "12, %%" REG "\\r", "vzeroupper")
// Without FMA, the peak is a multiplication and an addition side by side.
#define SSE_LOOP(TYPE)                                                   \
  X86_LOOP("movups (%1), %%xmm12\n" EACH_CHAIN("movups (%1), %%xmm\\r"), \
           "movaps %%xmm12, %%xmm13\nmul" TYPE " %%xmm12, %%xmm13\nadd" TYPE " %%xmm13, %%xmm\\r", "")

FmaLoop widest_loop(bool f32) {
  if (__builtin_cpu_supports("avx512f")) return {64, f32 ? +AVX_LOOP("ps", "zmm") : +AVX_LOOP("pd", "zmm")};
  if (__builtin_cpu_supports("fma")) return {32, f32 ? +AVX_LOOP("ps", "ymm") : +AVX_LOOP("pd", "ymm")};
  return {16, f32 ? +SSE_LOOP("ps") : +SSE_LOOP("pd")};
}
constexpr int chain_sets = 1;

#elif defined(__aarch64__)

// Cores with four pipes need a second set of chains, in the registers from 16 up.
#define EACH_UPPER_CHAIN(INSTRUCTION) ".irp r,16,17,18,19,20,21,22,23,24,25,26,27\n" INSTRUCTION "\n.endr\n"
#define BOTH_SETS(INSTRUCTION) EACH_CHAIN(INSTRUCTION) EACH_UPPER_CHAIN(INSTRUCTION)
#define NEON_LOOP(TYPE)                                                                                      \
  [](std::int64_t trips, const void* factor) {                                                               \
    asm volatile("ldr q12, [%1]\n" BOTH_SETS("ldr q\\r, [%1]") "1:\n" BOTH_SETS(                             \
                     "fmla v\\r\\()." TYPE ", v12." TYPE ", v12." TYPE) "subs %0, %0, #1\nb.ne 1b"           \
                 : "+r"(trips)                                                                               \
                 : "r"(factor)                                                                               \
                 : "cc", "memory", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11", \
                   "v12", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24", "v25", "v26",       \
                   "v27");                                                                                   \
  }

FmaLoop widest_loop(bool f32) { return {16, f32 ? +NEON_LOOP("4s") : +NEON_LOOP("2d")}; }
constexpr int chain_sets = 2;

#else
#error "tensir's runtime supports x86-64 and AArch64"
#endif

template <class Scalar>
Probe fma_probe_in() {
  const FmaLoop loop = widest_loop(sizeof(Scalar) == 4);
  std::array<Scalar, 64 / sizeof(Scalar)> factor{};
  factor.fill(static_cast<Scalar>(1e-3));
  const auto run = [loop, factor](std::int64_t repeats) {
    loop.run(repeats * trips_per_repeat, factor.data());
  };
  const double lanes = static_cast<double>(loop.vector_bytes) / sizeof(Scalar);
  return {{run}, 2 * lanes * chains * chain_sets * trips_per_repeat};
}

// One core needs wide loads to keep enough of them in flight.
#if defined(__x86_64__)
[[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
void add_scaled(const double* __restrict x, double* __restrict y, std::size_t count) {
  for (std::size_t index = 0; index < count; ++index) y[index] += 0.5 * x[index];
}

// Before a timing pins this one.
void start_threads(int threads) {
  on_threads(threads, [](int) {});
}

// `streams` counts the arrays that are read and those that are written.
Probe streaming_probe(void (*step)(const double* x, double* y, std::size_t count), int streams,
                      std::int64_t bytes, std::int64_t window, int threads) {
  constexpr std::int64_t pair_bytes = 2 * sizeof(double);
  const auto count = static_cast<std::size_t>(std::max<std::int64_t>(bytes / pair_bytes, threads));
  const std::size_t share = std::clamp<std::size_t>(window / pair_bytes, 1, count / threads);
  struct Walk {
    std::vector<double> data;
    std::size_t start = 0;
  };
  const auto walk = std::make_shared<Walk>(Walk{std::vector<double>(2 * count, 1.0)});
  const auto run = [=](std::int64_t repeats) {
    for (; repeats > 0; --repeats, walk->start += share * threads) {
      if (walk->start + share * threads > count) walk->start = 0;
      on_threads(threads, [&](int thread) {
        double* x = &walk->data[walk->start + thread * share];
        step(x, x + count, share);
      });
    }
  };
  start_threads(threads);
  return {{run}, static_cast<double>(streams * share * threads * sizeof(double))};
}

}  // namespace

Probe fma_probe(ir::ScalarType scalar, int threads) {
  const Probe one = scalar == ir::ScalarType::f32 ? fma_probe_in<float>() : fma_probe_in<double>();
  const auto run = [alone = one.timed.run, threads](std::int64_t repeats) {
    on_threads(threads, [&](int) { alone(repeats); });
  };
  start_threads(threads);
  return {{run}, one.work * threads};
}

Probe bandwidth_probe(std::int64_t bytes, std::int64_t window, int threads) {
  return streaming_probe(add_scaled, 3, bytes, window, threads);
}

Probe copy_probe(std::int64_t bytes, std::int64_t window, int threads) {
  const auto copy = [](const double* x, double* y, std::size_t count) {
    std::memcpy(y, x, count * sizeof *x);
  };
  return streaming_probe(copy, 2, bytes, window, threads);
}

}  // namespace tensir::runtime
