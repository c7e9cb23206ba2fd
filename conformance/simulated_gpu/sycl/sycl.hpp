// What tensir uses of SYCL.
#pragma once

#include <cmath>
#include <cstring>
#include <string>
#include <system_error>

#include "teams.h"

namespace sycl {

using std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atan2, std::atanh, std::cbrt, std::ceil,
    std::copysign, std::cos, std::cosh, std::erf, std::erfc, std::exp, std::exp2, std::expm1, std::fabs,
    std::fdim, std::floor, std::fma, std::fmod, std::hypot, std::lgamma, std::log, std::log10, std::log1p,
    std::log2, std::logb, std::nextafter, std::pow, std::remainder, std::rint, std::round, std::sin,
    std::sinh, std::sqrt, std::tan, std::tanh, std::tgamma, std::trunc;

enum class errc { success, invalid };
enum class memory_order { relaxed };
enum class memory_scope { device };
using exception = std::system_error;

template <class T, memory_order, memory_scope>
struct atomic_ref {
  explicit atomic_ref(T& given) : value(given) {}
  void fetch_add(T term) { value += term; }
  void compare_exchange_strong(T& seen, T wanted) { seen = simulated::exchange(&value, seen, wanted); }
  T& value;
};

template <int>
struct range {
  explicit range(size_t given) : size(given) {}
  size_t operator[](int) const { return size; }
  size_t size;
};
template <int rank>
using id = range<rank>;

template <int>
struct nd_range {
  nd_range(size_t all, size_t each) : teams(all / each), size(each) {}
  unsigned teams, size;
};

template <int>
struct nd_item {
  size_t get_local_id(int) const { return simulated::thread.x; }
  size_t get_group(int = 0) const { return simulated::team.x; }
  size_t get_group_range(int) const { return simulated::teams.x; }
};
inline void group_barrier(size_t) { simulated::Team::barrier(); }

struct handler {
  template <class Kernel>
  void parallel_for(nd_range<1> shape, const Kernel& kernel) {
    if (!simulated::launch(shape.teams, shape.size, [&] { kernel(nd_item<1>()); }))
      throw exception(std::make_error_code(std::errc::invalid_argument));
  }
};

// It starts as NaNs.
template <class T>
struct local_accessor {
  local_accessor(range<1> count, handler&) : memory(new T[count.size]) {
    std::memset(memory.get(), -1, count.size * sizeof(T));
  }
  T& operator[](size_t n) const { return memory[n]; }
  std::shared_ptr<T[]> memory;
};

namespace info::device {
struct name {
  static inline const std::string value = "a simulated GPU";
};
struct max_compute_units {
  static constexpr unsigned value = 1;
};
}  // namespace info::device
namespace property::queue {
struct in_order {};
}  // namespace property::queue

struct device {
  template <class Question>
  auto get_info() const {
    return Question::value;
  }
};

struct queue {
  queue() = default;
  explicit queue(property::queue::in_order) : is_ordered(true) {}
  bool is_in_order() const { return is_ordered; }
  device get_device() const { return {}; }
  void wait() {}
  void wait_and_throw() {}
  void memcpy(void* to, const void* from, size_t bytes) { std::memcpy(to, from, bytes); }
  template <class Commands>
  void submit(const Commands& commands) {
    handler own;
    commands(own);
  }
  template <class Kernel>
  void parallel_for(range<1> count, const Kernel& kernel) {
    for (size_t n = 0; n < count.size; ++n) kernel(id<1>(n));
  }
  bool is_ordered = false;
};

template <class T = char>
T* malloc_device(size_t count, queue&) {
  return static_cast<T*>(std::malloc(count * sizeof(T)));
}
inline void free(void* memory, queue&) { std::free(memory); }

}  // namespace sycl
