R"tensir(#ifndef TENSIR_KOKKOS_2_VIEWS
#define TENSIR_KOKKOS_2_VIEWS

namespace TensirKokkos2 {

enum class Layout { memref, pointers, distance, interleaved };
template <int64_t...>
struct List {};
template <class T>
struct Pointer {
  T* address;
};

// The extents and strides of a View, or those that it must have.
struct Shape {
  static constexpr int64_t any = -1;
  static constexpr int highest_rank = 8;
  int rank = 0;
  int64_t extents[highest_rank] = {};
  int64_t strides[highest_rank] = {};

  void add(int64_t extent, int64_t stride) {
    if (rank < highest_rank) extents[rank] = extent, strides[rank] = stride;
    ++rank;
  }
  int64_t last() const { return extents[rank - 1]; }
  bool fits(const Shape& wanted) const {
    bool has_extents = rank == wanted.rank, has_strides = true, is_empty = false;
    for (int r = 0; has_extents && r < rank; ++r) {
      has_extents = wanted.extents[r] == any || extents[r] == wanted.extents[r];
      has_strides = has_strides && (wanted.strides[r] == any || extents[r] == 1 || strides[r] == wanted.strides[r]);
      is_empty = is_empty || extents[r] == 0;
    }
    return has_extents && (has_strides || is_empty);
  }
  std::string text() const {
    std::string lists[2];
    for (int r = 0; r < rank; ++r) {
      for (int n = 0; n < 2; ++n) {
        const int64_t value = n == 0 ? extents[r] : strides[r];
        lists[n] += (r > 0 ? ", " : "") + (value == any ? "any" : std::to_string(value));
      }
    }
    return "extents (" + lists[0] + ") and strides (" + lists[1] + ")";
  }
};

template <class View>
Shape shape_of(const View& view) {
  Shape shape;
  if constexpr (int(View::rank) > 0) {
    for (int r = 0; r < int(View::rank); ++r) shape.add(int64_t(view.extent(r)), int64_t(view.stride(r)));
  }
  return shape;
}

[[noreturn]] inline void refuse_shape(const char* place, const std::string& label, const Shape& found,
                                      const Shape& wanted) {
  throw std::invalid_argument(std::string(place) + ": the View \"" + label + "\" has " + found.text() +
                              ", but must have " + wanted.text());
}

[[noreturn]] inline void refuse_items(const char* place, const std::string& label, int64_t items, int64_t needed) {
  throw std::invalid_argument(std::string(place) + ": the View \"" + label + "\" holds " + std::to_string(items) +
                              " items, but must hold " + std::to_string(needed));
}

inline int64_t end_of_range(const std::string& name, int64_t first, int64_t count) {
  if (first >= 0 && count >= 0 && count <= INT64_MAX - first) return count == 0 ? 0 : first + count;
  throw std::invalid_argument(name + ": first = " + std::to_string(first) + " and count = " + std::to_string(count) +
                              " are no range of items");
}

template <class T>
struct PointTo {
  Pointer<T>* pointers;
  T* items;
  int64_t distance;
  KOKKOS_INLINE_FUNCTION void operator()(int64_t item) const { pointers[item].address = items + item * distance; }
};

// Between a group of the type X and a View whose last mode counts the items.
template <class X, class Stored, class Plain, bool to_group>
struct CopyEntries {
  Stored* group;
  Plain* plain;
  Shape shape;  // of `plain`
  KOKKOS_INLINE_FUNCTION void operator()(int64_t n) const {
    int64_t index[X::order + 1], offset = 0;
    for (int mode = 0; mode < X::order; n /= X::extent(mode++)) index[mode] = n % X::extent(mode);
    index[X::order] = n;
    for (int mode = 0; mode <= X::order; ++mode) offset += index[mode] * shape.strides[mode];
    if constexpr (to_group) {
      *X::address(group, index) = plain[offset];
    } else {
      plain[offset] = *X::address(group, index);
    }
  }
};

// `size` is N of distance<N>, or W of interleaved<W>.
template <class T, Layout layout, int64_t size, int64_t span, class Extents, class Strides>
struct Argument;

template <class T, Layout layout, int64_t size, int64_t span, int64_t... extents, int64_t... strides>
struct Argument<T, layout, size, span, List<extents...>, List<strides...>> {
 private:
  static constexpr bool is_group = layout != Layout::memref;
  using Stored = std::conditional_t<layout == Layout::pointers, TensirKokkos2::Pointer<T>, T>;
  using Data = std::conditional_t<layout == Layout::interleaved, T***,
                                  std::conditional_t<layout == Layout::distance, T**, Stored*>>;
  using DefaultMemory = Kokkos::DefaultExecutionSpace::memory_space;

 public:
  using Scalar = T;
  using Pointer = TensirKokkos2::Pointer<T>;
  template <class Memory = DefaultMemory>
  using View = Kokkos::View<Data, Kokkos::LayoutLeft, Memory>;
  static constexpr int order = sizeof...(extents);

  KOKKOS_INLINE_FUNCTION static constexpr int64_t extent(int mode) {
    const int64_t all[] = {extents..., 1};
    return all[mode];
  }

  template <class Memory = DefaultMemory>
  static View<Memory> make(const std::string& label) {
    static_assert(!is_group && sizeof(Memory) > 0, "a group is made with a number of items");
    return View<Memory>(label, span);
  }

  template <class Memory = DefaultMemory>
  static View<Memory> make(const std::string& label, int64_t items) {
    static_assert(is_group && sizeof(Memory) > 0, "a memref is made without a number of items");
    end_of_range(label, 0, items);
    if constexpr (layout == Layout::distance) {
      return View<Memory>(label, size, items);
    } else if constexpr (layout == Layout::interleaved) {
      return View<Memory>(label, size, span, (items + size - 1) / size);
    } else {
      // The items follow the pointers in one allocation, which the subview keeps alive.
      const int64_t head = (items + 7) / 8 * 8;
      const View<Memory> all(label, head + (items * span * sizeof(T) + sizeof(Pointer) - 1) / sizeof(Pointer));
      using Space = typename Memory::execution_space;
      Kokkos::parallel_for(label, Range<Space>(0, items),
                           PointTo<T>{all.data(), reinterpret_cast<T*>(all.data() + head), span});
      Space().fence();
      return Kokkos::subview(all, Kokkos::pair<int64_t, int64_t>(0, items));
    }
  }

  template <class Space, class Plain>
  static View<typename Plain::memory_space> point_to(const Space& space, const std::string& label, const Plain& plain) {
    static_assert(layout == Layout::pointers && sizeof(Space) > 0, "only a `pointers` group holds pointers");
    static_assert(std::is_same<typename Plain::non_const_value_type, T>::value, "the View has the wrong scalar type");
    const Shape found = shape_of(plain);
    Shape natural, flat;
    (natural.add(extents, strides), ..., natural.add(Shape::any, Shape::any));
    flat.add(span, 1), flat.add(Shape::any, Shape::any);
    if (!found.fits(natural) && !found.fits(flat))
      refuse_shape("point_to", plain.label(), found, found.rank == natural.rank ? natural : flat);
    const View<typename Plain::memory_space> pointers(label, found.last());
    Kokkos::parallel_for(label, Range<Space>(space, 0, found.last()),
                         PointTo<T>{pointers.data(), const_cast<T*>(plain.data()), found.strides[found.rank - 1]});
    return pointers;
  }

  template <class Any, class... Indices>
  KOKKOS_FORCEINLINE_FUNCTION static auto& at(const Any& view, Indices... indices) {
    static_assert(std::is_same<typename Any::non_const_value_type, Stored>::value, "the View has the wrong scalar type");
    static_assert(sizeof...(indices) == order + is_group, "give an index for each mode, and then a group's item");
    const int64_t index[] = {int64_t(indices)..., 0};
    return *address(view.data(), index);
  }

  template <class Space, class Any, class Plain>
  static void from_plain(const Space& space, const Any& view, const Plain& plain) {
    copy<true>("from_plain", space, view, plain);
  }
  template <class Space, class Plain, class Any>
  static void to_plain(const Space& space, const Plain& plain, const Any& view) {
    copy<false>("to_plain", space, view, plain);
  }

  // The rest is for emitted code alone.

  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION static auto* address(Value* data, const int64_t* index) {
    int64_t offset = 0;
    ((offset += strides * *index++), ...);
    if constexpr (layout == Layout::pointers) {
      return data[*index].address + offset;
    } else if constexpr (layout == Layout::interleaved) {
      return data + (uint64_t(*index) / size * span + offset) * size + uint64_t(*index) % size;
    } else {
      return data + (is_group ? *index * size : 0) + offset;
    }
  }

  template <class Space, bool written, class Any>
  static void* checked(const char* place, const Any& view, int64_t needed_items) {
    static_assert(Kokkos::is_view<Any>::value, "a tensor is passed as a Kokkos::View");
    static_assert(std::is_same<typename Any::non_const_value_type, Stored>::value, "the View has the wrong scalar type");
    static_assert(!written || layout == Layout::pointers || !std::is_const<typename Any::value_type>::value,
                  "the function writes to this View, which is const");
    static_assert(Kokkos::SpaceAccessibility<Space, typename Any::memory_space>::accessible,
                  "the execution space cannot reach the View's memory");
    constexpr int outer = layout == Layout::interleaved ? 2 : is_group;
    static_assert(layout == Layout::pointers ? int(Any::rank) == 1
                                             : int(Any::rank) == outer + order || int(Any::rank) == outer + 1,
                  "the View has the wrong rank");
    const Shape found = shape_of(view);
    if (!found.fits(shape(true)) && !found.fits(shape(false)))
      refuse_shape(place, view.label(), found, shape(found.rank != shape(false).rank));
    if constexpr (is_group) {
      const int64_t items = found.last() * (layout == Layout::interleaved ? size : 1);
      if (items < needed_items) refuse_items(place, view.label(), items, needed_items);
    }
    return const_cast<Stored*>(view.data());
  }

 private:
  // A flat shape has one mode in place of the tensor's.
  static Shape shape(bool flat) {
    constexpr int64_t width = layout == Layout::interleaved ? size : 1;
    Shape wanted;
    if (layout == Layout::interleaved) wanted.add(size, 1);
    if (layout != Layout::pointers && flat) wanted.add(layout == Layout::distance ? size : span, width);
    if (layout != Layout::pointers && !flat) (wanted.add(extents, strides * width), ...);
    if (is_group)
      wanted.add(Shape::any, layout == Layout::pointers ? 1 : layout == Layout::distance ? size : size * span);
    return wanted;
  }

  template <bool to_group, class Space, class Any, class Plain>
  static void copy(const char* place, const Space& space, const Any& view, const Plain& plain) {
    static_assert(int(Plain::rank) == order + is_group, "a plain View has the tensor's modes, and then a group's items");
    static_assert(Kokkos::SpaceAccessibility<Space, typename Plain::memory_space>::accessible,
                  "the execution space cannot reach the plain View's memory");
    const Shape found = shape_of(plain);
    Shape wanted;
    (wanted.add(extents, Shape::any), ...);
    if (is_group) wanted.add(Shape::any, Shape::any);
    if (!found.fits(wanted)) refuse_shape(place, plain.label(), found, wanted);
    const int64_t items = is_group ? found.last() : 1;
    checked<Space, to_group>(place, view, items);
    using Copy = CopyEntries<Argument, typename Any::value_type, typename Plain::value_type, to_group>;
    if constexpr (span > 0)
      Kokkos::parallel_for(place, Range<Space>(space, 0, (items * ... * extents)), Copy{view.data(), plain.data(), found});
  }
};

}  // namespace TensirKokkos2
#endif
)tensir"
