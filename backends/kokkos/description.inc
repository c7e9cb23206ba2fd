R"tensir(#ifndef TENSIR_KOKKOS_2_KERNEL
#define TENSIR_KOKKOS_2_KERNEL
#include <stddef.h>
#include <stdint.h>

// Private to emitted files. Its number changes with its contents, so that files of different releases can meet.
namespace TensirKokkos2 {

// What a header needs from its source. arguments[i] points to a scalar's value, or is the data of a View.
struct Kernel {
  // Returns non-zero if there is no memory for the temporaries.
  int (*host)(const TensirThreads* threads, int64_t first, int64_t count, void* const* arguments);
  // `space` is a default execution space. Null where the source was compiled for a Kokkos without a device.
  void (*device)(const void* space, int64_t first, int64_t count, void* const* arguments);
};

}  // namespace TensirKokkos2
#endif
)tensir"
