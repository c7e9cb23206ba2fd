R"tensir(#ifndef TENSIR_DEVICE_FOLDS_2
#define TENSIR_DEVICE_FOLDS_2
namespace TensirDeviceFolds2 {

// For floats, these are fmin and fmax.
template <class T>
TENSIR_FUNCTION T fold_min(T old, T value) { return old != old || (value == value && value < old) ? value : old; }
template <class T>
TENSIR_FUNCTION T fold_max(T old, T value) { return old != old || (value == value && value > old) ? value : old; }
template <class T>
TENSIR_FUNCTION T fold_add(T old, T value) {
  if constexpr (std::is_floating_point<T>::value) return old + value;
  else return (T)((uint64_t)old + (uint64_t)value);
}

// On the bits, since a NaN equals nothing. A scalar that is narrower than the atomics is exchanged in its word.
template <class Atomics, class T, T (*fold)(T, T)>
TENSIR_FUNCTION void atomically(char* address, T value) {
  using Word = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
  using Narrow = std::conditional_t<sizeof(T) == 2, unsigned short, unsigned char>;
  using Bits = std::conditional_t<sizeof(T) < 4 && Atomics::has_narrow, Narrow, Word>;
  const unsigned byte = sizeof(T) < sizeof(Bits) ? (uintptr_t)address % sizeof(Bits) : 0;
  Bits* const word = (Bits*)(address - byte);
  const Bits own = Bits(Bits(~0ull >> (64 - 8 * sizeof(T))) << 8 * byte);
  for (Bits seen = *(volatile Bits*)word;;) {
    T scalar;
    Bits bits = Bits(seen >> 8 * byte);
    memcpy(&scalar, &bits, sizeof scalar);
    scalar = fold(scalar, value);
    memcpy(&bits, &scalar, sizeof scalar);
    const Bits wanted = Bits((seen & ~own) | (bits << 8 * byte & own));
    const Bits found = wanted == seen ? seen : Atomics::exchange(word, seen, wanted);
    if (found == seen) return;
    seen = found;
  }
}

}  // namespace TensirDeviceFolds2
#endif
)tensir"
