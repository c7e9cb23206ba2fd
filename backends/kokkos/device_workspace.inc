R"tensir(#ifndef TENSIR_KOKKOS_2_DEVICE
#define TENSIR_KOKKOS_2_DEVICE
#include <Kokkos_Core.hpp>
#include <map>
#include <mutex>

namespace TensirKokkos2 {

using Device = Kokkos::DefaultExecutionSpace;

// Global memory for temporaries. The launches of one instance run in order, so they all share one buffer, which
// grows as needed and lasts until Kokkos ends. While this lives, no other thread's launch comes between.
class DeviceWorkspace {
 public:
  DeviceWorkspace(const Device& space, size_t bytes) : lock_(state().mutex) {
    if (state().buffers.empty()) Kokkos::push_finalize_hook([] { state().buffers.clear(); });
#ifdef KOKKOS_ENABLE_CUDA
    Buffer& buffer = state().buffers[uintptr_t(space.cuda_stream())];
#else
    Buffer& buffer = state().buffers[space.impl_instance_id()];
#endif
    if (buffer.extent(0) < bytes) {
      space.fence();
      buffer = Buffer();
      buffer = Buffer(Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("tensir workspace")), bytes);
    }
    data = buffer.data();
  }

  void* data;

 private:
  using Buffer = Kokkos::View<char*, Device::memory_space>;
  struct State {
    std::mutex mutex;
    std::map<uintptr_t, Buffer> buffers;
  };
  static State& state() {
    static State* const shared = new State;  // Kokkos may end after static objects do
    return *shared;
  }
  std::lock_guard<std::mutex> lock_;
};

}  // namespace TensirKokkos2
#endif
)tensir"
