R"tensir(#ifndef TENSIR_KOKKOS_LOADED
#define TENSIR_KOKKOS_LOADED
#include <cstdlib>
#include <map>

// Kokkos for a library that tensir loads into its own process.
namespace TensirLoaded {

// On loading, since threads that started later would inherit the one core of a timed thread.
static const bool started = [] {
  if (Kokkos::is_initialized()) return true;
  setenv("KOKKOS_DISABLE_WARNINGS", "1", 0);
  Kokkos::initialize();
  return std::atexit([] { Kokkos::finalize(); }) == 0;
}();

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
