R"tensir(#ifndef TENSIR_KOKKOS_LOADED
#define TENSIR_KOKKOS_LOADED
#include <cstdlib>
#include <map>

// Kokkos for a library that tensir loads into its own process.
namespace TensirLoaded {

// Not in the first call, since its threads would inherit the one core of a timed thread.
extern "C" __attribute__((visibility("default"))) void after_loading_tensir() {
  if (Kokkos::is_initialized()) return;
  setenv("KOKKOS_DISABLE_WARNINGS", "1", 0);
  Kokkos::initialize();
  std::atexit([] { Kokkos::finalize(); });
}

// Only OpenMP's instances can be given a number of threads.
static const Kokkos::DefaultHostExecutionSpace& space([[maybe_unused]] int threads) {
#if defined(KOKKOS_ENABLE_OPENMP) && KOKKOS_VERSION >= 40000
  static thread_local auto& spaces = *new std::map<int, Kokkos::OpenMP>;
  return spaces.try_emplace(threads, threads).first->second;
#else
  static const auto& whole = *new Kokkos::DefaultHostExecutionSpace;
  return whole;
#endif
}

}  // namespace TensirLoaded
#endif
)tensir"
