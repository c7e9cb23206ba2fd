R"tensir(#ifndef TENSIR_KOKKOS_2_OPEN_VIEWS
#define TENSIR_KOKKOS_2_OPEN_VIEWS

namespace TensirKokkos2 {

// A memref whose last extent is `?`, with the stride `step`. The lists are those of its other modes.
template <class T, int64_t step, class Extents, class Strides>
struct OpenArgument;

template <class T, int64_t step, int64_t... extents, int64_t... strides>
struct OpenArgument<T, step, List<extents...>, List<strides...>> {
  using Scalar = T;
  template <class Memory = Kokkos::DefaultExecutionSpace::memory_space>
  using View = Kokkos::View<T*, Kokkos::LayoutLeft, Memory>;
  static constexpr int order = sizeof...(extents) + 1;

  template <class Memory = Kokkos::DefaultExecutionSpace::memory_space>
  static View<Memory> make(const std::string& label, int64_t last_extent) {
    end_of_range(label, 0, last_extent);
    return View<Memory>(label, last_extent * step);
  }

  template <class Any, class... Indices>
  KOKKOS_FORCEINLINE_FUNCTION static auto& at(const Any& view, Indices... indices) {
    static_assert(std::is_same<typename Any::non_const_value_type, T>::value, "the View has the wrong scalar type");
    static_assert(sizeof...(indices) == order, "give an index for each mode");
    const int64_t index[] = {int64_t(indices)...}, stride[] = {strides..., step};
    int64_t offset = 0;
    for (int mode = 0; mode < order; ++mode) offset += index[mode] * stride[mode];
    return view.data()[offset];
  }

  // For emitted code alone.
  template <class Space, bool written, class Any>
  static void* checked(const char* place, const Any& view, int64_t) {
    static_assert(Kokkos::is_view<Any>::value, "a tensor is passed as a Kokkos::View");
    static_assert(std::is_same<typename Any::non_const_value_type, T>::value, "the View has the wrong scalar type");
    static_assert(!written || !std::is_const<typename Any::value_type>::value, "the function writes to this View, which is const");
    static_assert(Kokkos::SpaceAccessibility<Space, typename Any::memory_space>::accessible,
                  "the execution space cannot reach the View's memory");
    static_assert(int(Any::rank) == order || int(Any::rank) == 1, "the View has the wrong rank");
    Shape wanted;
    if (int(Any::rank) > 1) (wanted.add(extents, strides), ...);
    wanted.add(Shape::any, int(Any::rank) == order ? step : 1);
    if (!shape_of(view).fits(wanted)) refuse_shape(place, view.label(), shape_of(view), wanted);
    return const_cast<T*>(view.data());
  }
};

}  // namespace TensirKokkos2
#endif
)tensir"
