R"tensir(
// The FMA peaks and the memory bandwidth of the default execution space.
namespace TensirProgram {

constexpr bool has_device = !std::is_same<Device::memory_space, Kokkos::HostSpace>::value;
using Range = Kokkos::RangePolicy<Device, Kokkos::IndexType<int64_t>>;

template <class T>
struct MultiplyAdds {
  static constexpr int chains = has_device ? 16 : 384 / sizeof(T), steps = 4096;
  T* result;
  T factor, term;
  KOKKOS_INLINE_FUNCTION void operator()(int64_t thread) const {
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
  const Kokkos::View<T*> result("result", 1);
  const int64_t threads = 4 * int64_t(Device().concurrency());
  const auto run = [&] { Kokkos::parallel_for(Range(0, threads), MultiplyAdds<T>{result.data(), T(0.5), T(1)}); };
  return 2.0 * MultiplyAdds<T>::chains * MultiplyAdds<T>::steps * threads / time_in_turn({run}, 0.1)[0];
}

struct AddArrays {
  double *to, *from;
  KOKKOS_INLINE_FUNCTION void operator()(int64_t n) const { to[n] += from[n]; }
};

double bytes_per_second() {
  const int64_t size = int64_t(has_device ? 64 : 16) << 20;
  const Kokkos::View<double*> to("to", size), from("from", size);
  const auto run = [&] { Kokkos::parallel_for(Range(0, size), AddArrays{to.data(), from.data()}); };
  return 3.0 * sizeof(double) * size / time_in_turn({run}, 0.1)[0];
}

}  // namespace TensirProgram
)tensir"
