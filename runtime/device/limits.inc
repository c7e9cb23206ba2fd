R"tensir(
// The FMA peaks and the memory bandwidth of the platform.
namespace TensirProgram {

constexpr bool has_device = Platform::has_own_memory;

template <class T>
struct MultiplyAdds {
  static constexpr int chains = has_device ? 16 : 384 / sizeof(T), steps = 4096;
  T* result;
  T factor, term;
  TENSIR_PROBE void operator()(int64_t thread) const {
    T x[chains], sum = 0;
    for (int c = 0; c < chains; ++c) x[c] = T(thread + c);
    for (int step = 0; step < steps; ++step) {
      for (int c = 0; c < chains; ++c) x[c] = x[c] * factor + term;
    }
    for (int c = 0; c < chains; ++c) sum += x[c];
    if (sum < 0) *result = sum;  // never, but the compiler cannot know
  }
};

template <class T>
double peak_flops() {
  const Buffer result(std::string(sizeof(T), 0), 1, sizeof(T), starts_at_guard, true, has_device);
  const int64_t threads = 4 * Platform::concurrency();
  const auto run = [&] { Platform::for_each(threads, MultiplyAdds<T>{(T*)result.data(), T(0.5), T(1)}); };
  return 2.0 * MultiplyAdds<T>::chains * MultiplyAdds<T>::steps * threads / time_in_turn({run}, 0.1)[0];
}

struct AddArrays {
  double *to, *from;
  TENSIR_PROBE void operator()(int64_t n) const { to[n] += from[n]; }
};

double bytes_per_second() {
  const int64_t size = int64_t(has_device ? 64 : 16) << 20;
  const std::string zeros(sizeof(double) << 20, 0);
  const Buffer to(zeros, size >> 20, sizeof(double), starts_at_guard, true, has_device);
  const Buffer from(zeros, size >> 20, sizeof(double), starts_at_guard, true, has_device);
  const auto run = [&] { Platform::for_each(size, AddArrays{(double*)to.data(), (double*)from.data()}); };
  return 3.0 * sizeof(double) * size / time_in_turn({run}, 0.1)[0];
}

}  // namespace TensirProgram
)tensir"
