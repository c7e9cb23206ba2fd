R"tensir(// The platform of runtime/device/driver.inc: Kokkos's default execution space.
#include <Kokkos_Core.hpp>
#include <cstdlib>

#define TENSIR_PROBE KOKKOS_INLINE_FUNCTION

namespace TensirProgram {

struct Platform {
  using Space = Kokkos::DefaultExecutionSpace;
  using Bytes = Kokkos::View<char*, Space::memory_space>;
  using HostBytes = Kokkos::View<char*, Kokkos::HostSpace>;
  static constexpr bool has_own_memory = !std::is_same<Space::memory_space, Kokkos::HostSpace>::value;
  static constexpr int64_t pointer_offset = 0;

  Platform(int& argc, char** argv) {
    setenv("KOKKOS_DISABLE_WARNINGS", "1", 0);
    Kokkos::initialize(argc, argv);
  }
  ~Platform() { Kokkos::finalize(); }

  static std::string name() { return Space::name(); }
  static bool is_cuda() { return name() == "Cuda"; }
  static int64_t concurrency() { return Space().concurrency(); }
  static char* allocate(size_t bytes) { return static_cast<char*>(Kokkos::kokkos_malloc<Space::memory_space>(bytes)); }
  static void release(char* memory) { Kokkos::kokkos_free<Space::memory_space>(memory); }
  static void copy_in(char* to, char* from, size_t bytes) { Kokkos::deep_copy(Bytes(to, bytes), HostBytes(from, bytes)); }
  static void copy_out(char* to, char* from, size_t bytes) { Kokkos::deep_copy(HostBytes(to, bytes), Bytes(from, bytes)); }
  static void fence() { Kokkos::fence(); }
  template <class Functor>
  static void for_each(int64_t count, const Functor& functor) {
    Kokkos::parallel_for(Kokkos::RangePolicy<Space, Kokkos::IndexType<int64_t>>(0, count), functor);
  }
};

}  // namespace TensirProgram
)tensir"
