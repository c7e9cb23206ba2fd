R"tensir(// The platform of driver.inc: the current device of CUDA or HIP, whichever RUNTIME() names.
#include <cstdint>
#include <stdexcept>
#include <string>

#define TENSIR_PROBE __device__

namespace TensirProgram {

template <class Functor>
__global__ void run_each(const Functor functor) {
  functor(int64_t(blockIdx.x) * blockDim.x + threadIdx.x);
}

struct Platform {
  static constexpr bool has_own_memory = true;
  static constexpr int64_t pointer_offset = 3;
  static inline RUNTIME(Stream_t) own_stream;
  static inline RUNTIME_PROPERTIES properties;

  static void check(RUNTIME(Error_t) status) {
    if (status != RUNTIME(Success)) throw std::runtime_error(std::string("the GPU's runtime says: ") + RUNTIME(GetErrorString)(status));
  }

  Platform(int&, char**) {
    check(RUNTIME(GetDeviceProperties)(&properties, 0));
    check(RUNTIME(StreamCreate)(&own_stream));
  }

  static void* stream() { return own_stream; }
  static std::string name() { return properties.name; }
  static bool is_cuda() { return RUNTIME_IS_CUDA; }
  static int64_t concurrency() { return int64_t(properties.multiProcessorCount) * properties.maxThreadsPerMultiProcessor; }
  static char* allocate(size_t bytes) {
    void* memory = nullptr;
    return check(RUNTIME(Malloc)(&memory, bytes)), static_cast<char*>(memory);
  }
  static void release(char* memory) { (void)RUNTIME(Free)(memory); }
  static void copy_in(char* to, char* from, size_t bytes) { check(RUNTIME(Memcpy)(to, from, bytes, RUNTIME(MemcpyDefault))), fence(); }
  static void copy_out(char* to, char* from, size_t bytes) { copy_in(to, from, bytes); }
  static void fence() { check(RUNTIME(DeviceSynchronize)()); }
  // The count is a multiple of the threads of a block.
  template <class Functor>
  static void for_each(int64_t count, Functor functor) {
    constexpr int threads = 256;
    void (*const kernel)(Functor) = run_each<Functor>;
    void* arguments[] = {&functor};
    check(RUNTIME(LaunchKernel)((const void*)kernel, dim3(unsigned(count / threads)), dim3(threads), arguments, 0, own_stream));
  }
};

}  // namespace TensirProgram
)tensir"
