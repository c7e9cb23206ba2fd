R"tensir(#ifndef TENSIR_DEVICE_FOLDS_1
#define TENSIR_DEVICE_FOLDS_1
namespace TensirDeviceFolds1 {

// For floats, these are fmin and fmax.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T fold_min(T old, T value) { return old != old || (value == value && value < old) ? value : old; }
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T fold_max(T old, T value) { return old != old || (value == value && value > old) ? value : old; }
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T fold_add(T old, T value) {
  if constexpr (std::is_floating_point<T>::value) return old + value;
  else return (T)((uint64_t)old + (uint64_t)value);
}

// On the bits, since a NaN equals nothing.
template <class T, T (*fold)(T, T)>
KOKKOS_INLINE_FUNCTION void atomically(char* address, T value) {
  using Wide = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
  using Bits = std::conditional_t<sizeof(T) >= 4, Wide, std::conditional_t<sizeof(T) == 2, unsigned short, unsigned char>>;
  for (Bits seen = *(volatile Bits*)address;;) {
    T old;
    Bits wanted;
    memcpy(&old, &seen, sizeof old);
    const T folded = fold(old, value);
    memcpy(&wanted, &folded, sizeof wanted);
    const Bits found = wanted == seen ? seen : Kokkos::atomic_compare_exchange((Bits*)address, seen, wanted);
    if (found == seen) return;
    seen = found;
  }
}

}  // namespace TensirDeviceFolds1
#endif
)tensir"
