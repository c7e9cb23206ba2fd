R"tensir(// The platform of driver.inc: SYCL's default device.
#include <sycl/sycl.hpp>
#include <new>
#include <string>

#define TENSIR_PROBE

namespace TensirProgram {

struct Platform {
  static constexpr bool has_own_memory = true;
  static constexpr int64_t pointer_offset = 3;
  static inline sycl::queue* queue;

  Platform(int&, char**) { queue = new sycl::queue(sycl::property::queue::in_order()); }
  ~Platform() { delete queue; }

  static void* stream() { return queue; }
  static std::string name() { return queue->get_device().get_info<sycl::info::device::name>(); }
  static bool is_cuda() { return false; }
  static int64_t concurrency() { return int64_t(queue->get_device().get_info<sycl::info::device::max_compute_units>()) * 256; }
  static char* allocate(size_t bytes) {
    char* memory = sycl::malloc_device<char>(bytes, *queue);
    return memory ? memory : throw std::bad_alloc();
  }
  static void release(char* memory) { queue->wait(), sycl::free(memory, *queue); }
  static void copy_in(char* to, char* from, size_t bytes) { queue->memcpy(to, from, bytes), fence(); }
  static void copy_out(char* to, char* from, size_t bytes) { copy_in(to, from, bytes); }
  static void fence() { queue->wait_and_throw(); }
  template <class Functor>
  static void for_each(int64_t count, const Functor& functor) {
    queue->parallel_for(sycl::range<1>(count), [functor](sycl::id<1> n) { functor(int64_t(n[0])); });
  }
};

}  // namespace TensirProgram
)tensir"
