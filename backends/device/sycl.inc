R"tensir(#ifndef TENSIR_SYCL_1
#define TENSIR_SYCL_1
namespace syclTensir1 {

using Queue = void*;  // points to an in-order queue
[[maybe_unused]] constexpr bool on_host = false;

struct Team {
  sycl::nd_item<1> item;
  uint32_t rank() const { return item.get_local_id(0); }
  uint32_t size(uint32_t asked) const { return asked; }
  uint32_t number() const { return item.get_group(0); }
  uint32_t count() const { return item.get_group_range(0); }
  void barrier() const { sycl::group_barrier(item.get_group()); }
};

struct Atomics {
  static constexpr bool has_narrow = false;
  template <class T>
  using At = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device>;
  template <class T>
  static void add(T* address, T value) { At<T>(*address).fetch_add(value); }
  template <class Bits>
  static Bits exchange(Bits* address, Bits seen, Bits wanted) { return At<Bits>(*address).compare_exchange_strong(seen, wanted), seen; }
};

struct alignas(16) Line {
  char bytes[16];
};

template <class Functor>
struct RunTeam {
  Functor functor;
  sycl::local_accessor<Line> scratch;
  void operator()(sycl::nd_item<1> item) const { functor(Team{item}, (char*)__builtin_assume_aligned(&scratch[0], 16)); }
};

template <int Threads, int Resident, int Scratch, class Functor>
int launch_teams(const char*, Queue stream, int64_t teams, const Functor& functor) try {
  sycl::queue& queue = *static_cast<sycl::queue*>(stream);
  if (!queue.is_in_order()) return (int)sycl::errc::invalid;
  queue.submit([&](sycl::handler& handler) {
    const sycl::local_accessor<Line> scratch(sycl::range<1>(Scratch > 0 ? Scratch / sizeof(Line) : 1), handler);
    handler.parallel_for(sycl::nd_range<1>((size_t)teams * Threads, Threads), RunTeam<Functor>{functor, scratch});
  });
  return 0;
} catch (const sycl::exception& error) {
  return std::max(error.code().value(), 1);
}

}  // namespace syclTensir1
#endif
)tensir"
