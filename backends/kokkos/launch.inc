R"tensir(#ifndef TENSIR_KOKKOS_2_LAUNCH
#define TENSIR_KOKKOS_2_LAUNCH
#include <Kokkos_Core.hpp>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace TensirKokkos2 {

template <class Space>
using Range = Kokkos::RangePolicy<Space, Kokkos::IndexType<int64_t>>;

struct Tasks {
  void (*task)(void* closure, int number);
  void* closure;
  void operator()(int64_t number) const { task(closure, int(number)); }
};

template <class Space>
struct HostCall {
  const Space& space;
  const std::string& name;
  const Kernel& kernel;
  int64_t first, count;
  void* const* arguments;

  static void parallel_for(void* self, int tasks, void (*task)(void*, int), void* closure) {
    const HostCall& call = *static_cast<HostCall*>(self);
    Kokkos::parallel_for(call.name, Range<Space>(call.space, 0, tasks), Tasks{task, closure});
#ifdef KOKKOS_ENABLE_HPX
    // The one host space that returns early, and `closure` ends with this call.
    if (std::is_same<Space, Kokkos::Experimental::HPX>::value) call.space.fence();
#endif
  }

  int concurrency() const {
#if defined(KOKKOS_ENABLE_OPENMP) && defined(KOKKOS_ENABLE_DEPRECATED_CODE_4)
    // There it is a static function, which without an argument speaks of the default instance.
    if constexpr (std::is_same<Space, Kokkos::OpenMP>::value) return Space::concurrency(space);
#endif
    return int(space.concurrency());
  }

  void run() {
    const TensirThreads threads{concurrency(), parallel_for, this};
    int status = 0;
    auto work = [&] { status = kernel.host(&threads, first, count, arguments); };
    // One thread's work is launched too, so that it keeps its place in the instance's order.
    if (threads.count > 1) work();
    else parallel_for(this, 1, [](void* closure, int) { (*static_cast<decltype(work)*>(closure))(); }, &work);
    if (status != 0) throw std::bad_alloc();
  }
};

template <class Space>
void launch(const Space& space, const std::string& name, const Kernel& kernel, int64_t first, int64_t count,
            void* const* arguments) {
  static_assert(Kokkos::is_execution_space<Space>::value, "the first argument must be an execution space instance");
  constexpr bool is_default = std::is_same<Space, Kokkos::DefaultExecutionSpace>::value;
  constexpr bool is_host = std::is_same<typename Space::memory_space, Kokkos::HostSpace>::value;
  static_assert(is_default || is_host, "the space must be the default execution space, or a host space");
#ifdef KOKKOS_ENABLE_OPENACC
  static_assert(is_host, "OpenACC has no barriers for teams: pass a host space");
#endif
  if (count == 0) return;
  if (is_default && kernel.device) return kernel.device(&space, first, count, arguments);
  if constexpr (is_host) {
    HostCall<Space>{space, name, kernel, first, count, arguments}.run();
  } else {
    throw std::logic_error(name + ": its source was compiled without this Kokkos's device");
  }
}

}  // namespace TensirKokkos2
#endif
)tensir"
