#include "kernels.h"

#include <stdexcept>

#include "elastic_kokkos.h"
#include "program.h"
#ifdef WAVES_LIBXSMM
#include "elastic_libxsmm.h"
#endif

namespace waves {
namespace {

template <class Instance>
auto on_the_space(const Instance* instance) {
  return [instance](const auto&... arguments) { instance->run(arguments...); };
}

#ifdef WAVES_LIBXSMM
template <class Argument>
auto for_c(const Argument& argument) {
  if constexpr (Kokkos::is_view<Argument>::value) {
    return argument.data();
  } else {
    return argument;
  }
}

// A kernel with the C interface runs on one thread, so each of Kokkos's threads gets a range of items.
template <class Instance>
auto on_all_threads(const Instance* instance) {
  static_assert(Kokkos::SpaceAccessibility<Kokkos::HostSpace, Space::memory_space>::accessible,
                "WAVES_LIBXSMM needs a Kokkos that runs on the host");
  return [instance](const Space& space, std::int64_t first, std::int64_t count, const auto&... arguments) {
    const int threads = space.concurrency();
    const auto run_share = [&](int thread, int& failed) {
      const std::int64_t begin = count * thread / threads;
      const std::int64_t end = count * (thread + 1) / threads;
      if (instance->run(first + begin, end - begin, for_c(arguments)...) != 0) ++failed;
    };
    int failures = 0;
    Kokkos::parallel_reduce(Kokkos::RangePolicy<Space>(space, 0, threads), run_share, failures);
    if (failures > 0) throw std::runtime_error("a kernel could not allocate its temporaries");
  };
}
#endif

int index_of(int order) {
  std::string orders;
  for (int i = 0; i < tensir_kokkos_advance_count; ++i) {
    if (tensir_kokkos_advance_at(i)->N == order) return i;
    orders += (i == 0 ? "" : ";") + std::to_string(tensir_kokkos_advance_at(i)->N);
  }
  throw common::ErrorOfAllRanks("this build lacks order " + std::to_string(order) +
                                "; its CMake setting WAVES_ORDERS is " + orders);
}

}  // namespace

Kernels find_kernels(const std::string& backend, int order) {
  const int i = index_of(order);
  if (backend == "kokkos") {
    return {backend,
            order,
            static_cast<int>(tensir_kokkos_advance_at(i)->W),
            on_the_space(tensir_kokkos_advance_at(i)),
            on_the_space(tensir_kokkos_project_at(i)),
            on_the_space(tensir_kokkos_evaluate_at(i))};
  }
#ifdef WAVES_LIBXSMM
  return {backend,
          order,
          1,
          on_all_threads(tensir_libxsmm_advance_at(i)),
          on_all_threads(tensir_libxsmm_project_at(i)),
          on_all_threads(tensir_libxsmm_evaluate_at(i))};
#else
  throw common::ErrorOfAllRanks("this build lacks LIBXSMM; configure it with -DWAVES_LIBXSMM=ON");
#endif
}

std::vector<int> built_orders() {
  std::vector<int> orders(tensir_kokkos_advance_count);
  for (int i = 0; i < tensir_kokkos_advance_count; ++i)
    orders[i] = static_cast<int>(tensir_kokkos_advance_at(i)->N);
  return orders;
}

}  // namespace waves
