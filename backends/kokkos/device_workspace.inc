R"tensir(#ifndef TENSIR_KOKKOS_2_DEVICE
#define TENSIR_KOKKOS_2_DEVICE
#include <Kokkos_Core.hpp>
#include <map>
#include <mutex>

namespace TensirKokkos2 {

// Global memory for temporaries. The launches of one instance run in order, so they all share one buffer, which
// grows as needed. While this lives, no other thread's launch comes between.
class DeviceWorkspace {
 public:
  using Device = Kokkos::DefaultExecutionSpace;

  DeviceWorkspace(const Device& space, size_t bytes) : lock_(state().mutex) {
    State& all = state();
    if (all.calls++ == 0) Kokkos::push_finalize_hook([] { state().kept.clear(); });
    Kept& own = all.kept[key_of(space)];
    own.last_call = all.calls;
    // Kokkos does not tell when an instance ends, and its stream may then not even be fenced.
    for (auto other = all.kept.begin(); other != all.kept.end();) {
      const bool is_gone = all.calls - other->second.last_call > idle_calls;
      if (is_gone) Kokkos::fence();
      other = is_gone ? all.kept.erase(other) : std::next(other);
    }
    if (own.buffer.extent(0) < bytes) {
      space.fence();
      own.buffer = Buffer();
      own.buffer = Buffer(Kokkos::view_alloc(space, Kokkos::WithoutInitializing, std::string("tensir workspace")), bytes);
    }
    data = own.buffer.data();
  }

  void* data;

 private:
  static constexpr uint64_t idle_calls = 256;
  using Buffer = Kokkos::View<char*, Device::memory_space>;
  using Key = std::pair<uint32_t, const void*>;
  struct Kept {
    Buffer buffer;
    uint64_t last_call = 0;
  };
  struct State {
    std::mutex mutex;
    std::map<Key, Kept> kept;
    uint64_t calls = 0;
  };

  static Key key_of(const Device& space) {
    const uint32_t id = Kokkos::Tools::Experimental::device_id(space);
#if defined(KOKKOS_ENABLE_CUDA)
    return {id, space.cuda_stream()};  // Kokkos 3 gives all instances one id
#elif defined(KOKKOS_ENABLE_HIP)
    return {id, space.hip_stream()};
#else
    return {id, nullptr};
#endif
  }
  static State& state() {
    static State* const shared = new State;  // Kokkos may end after static objects do
    return *shared;
  }
  std::lock_guard<std::mutex> lock_;
};

}  // namespace TensirKokkos2
#endif
)tensir"
