// What tensir uses of CUDA or HIP, whichever SIMULATED() names.
#pragma once

#include <cstring>

#include "teams.h"

#define __global__
#define __device__
#define __forceinline__ inline
#define __shared__ static
#define __launch_bounds__(...)
#define __syncthreads simulated::Team::barrier
#define threadIdx simulated::thread
#define blockIdx simulated::team
#define blockDim simulated::team_size
#define gridDim simulated::teams
#define atomicCAS simulated::exchange

template <class T>
void atomicAdd(T* address, T value) {
  *address += value;
}

struct dim3 {
  explicit dim3(unsigned count) : x(count) {}
  unsigned x;
};

using SIMULATED(Stream_t) = struct SimulatedStream*;
enum SIMULATED(Error_t) { SIMULATED(Success), SIMULATED(ErrorInvalidValue) };
enum { SIMULATED(MemcpyDefault) };

namespace simulated {

using Status = SIMULATED(Error_t);

struct Properties {
  const char* name = "a simulated GPU";
  int multiProcessorCount = 1;
  int maxThreadsPerMultiProcessor = 64;
};

// Work on the default stream would not be in a graph that captures another.
template <class Functor>
Status launch(void (*kernel)(Functor), dim3 grid, dim3 block, void** arguments, size_t, void* stream) {
  const bool ran =
      stream != nullptr && launch(grid.x, block.x, [&] { kernel(*static_cast<Functor*>(arguments[0])); });
  return ran ? SIMULATED(Success) : SIMULATED(ErrorInvalidValue);
}

}  // namespace simulated

// The real one finds the kernel's type by its address. Here the caller's variable `kernel` tells it.
#define SIMULATED_LAUNCH(function, ...) simulated::launch((decltype(kernel))(function), __VA_ARGS__)

inline const char* SIMULATED(GetErrorString)(simulated::Status) { return "invalid value"; }
inline simulated::Status SIMULATED(GetDeviceProperties)(simulated::Properties*, int) { return {}; }
inline simulated::Status SIMULATED(DeviceSynchronize)() { return {}; }
inline simulated::Status SIMULATED(Free)(void* memory) { return std::free(memory), simulated::Status{}; }

inline simulated::Status SIMULATED(StreamCreate)(SIMULATED(Stream_t) * stream) {
  *stream = reinterpret_cast<SIMULATED(Stream_t)>(stream);
  return {};
}

inline simulated::Status SIMULATED(Malloc)(void** memory, size_t bytes) {
  *memory = std::malloc(bytes);
  return {};
}

inline simulated::Status SIMULATED(Memcpy)(void* to, const void* from, size_t bytes, int) {
  std::memcpy(to, from, bytes);
  return {};
}
