// A user's Kokkos program, on the kernels of kernels.tir. It prints what is wrong, and fails if anything is.
#include <cstdio>
#include <cstdlib>
#include <new>

#include "pick.h"
#include "trace.h"
#include "update.h"

namespace {

using M = tensir_update_args::M;
using X = tensir_update_args::X;
using P = tensir_update_args::P;
using Y = tensir_update_args::Y;
using Places = tensir_pick_args::space_;
using Space = Kokkos::DefaultExecutionSpace;
using Plain = Kokkos::View<double***>;
static_assert(std::is_same_v<Y, tensir_pick_args::Kokkos> && std::is_same_v<X, tensir_pick_args::I_>);
static_assert(Y::order == 2 && Y::extent(0) == 3 && Y::extent(1) == 2);

constexpr int items = 37;
int failures = 0;
long allocations = 0;

void check(bool holds, const char* what) {
  if (!holds) std::printf("wrong: %s\n", what), ++failures;
}

template <class Call>
void check_refusal(const Call& call, const std::string& message) {
  try {
    call();
    check(false, message.c_str());
  } catch (const std::invalid_argument& error) {
    check(error.what() == message, error.what());
  }
}

KOKKOS_INLINE_FUNCTION double value(int i, int j, int item) { return i + 3 * j + 10 * item; }

template <class Wanted>
void check_entries(const Y::View<>& y, const Wanted& wanted, const char* what) {
  const Plain plain("plain", 3, 2, items);
  Y::to_plain(Space(), plain, y);
  const auto found = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), plain);
  const auto mirror = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), y);
  bool holds = true;
  for (int n = 0; n < 6 * items; ++n) {
    const int i = n % 3, j = n / 3 % 2, item = n / 6;
    holds = holds && found(i, j, item) == wanted(i, j, item) &&
            mirror(item % 4, i + 3 * j, item / 4) == wanted(i, j, item);
  }
  check(holds, what);
}

}  // namespace

void test_groups() {
  const Space space;
  const auto m = M::make("m");
  const auto x = X::make("x", items);
  const auto p = P::make("p", items);
  const auto y = Y::make("y", items);
  const Plain plain("plain", 3, 2, items);
  Kokkos::parallel_for(
      6 * items, KOKKOS_LAMBDA(int n) {
        const int i = n % 3, j = n / 3 % 2, item = n / 6;
        plain(i, j, item) = value(i, j, item);
        P::at(p, i, j, item) = -item;
        if (n < 3) M::at(m, n, (n + 1) % 3) = 1;
      });
  X::from_plain(space, x, plain);
  const auto rotated = [](int i, int j, int item) { return 2 * value((i + 1) % 3, j, item); };

  tensir_update(space, 3, 30, m, 2, x, p, y);
  check_entries(
      y, [&](int i, int j, int item) { return item < 3 || item >= 33 ? 0 : rotated(i, j, item) - item; },
      "a range inside blocks");

  // The user's own Views, with the tensors' modes.
  const Kokkos::View<const double***, Kokkos::LayoutStride> strided(
      x.data(), Kokkos::LayoutStride(3, 1, 2, 3, items, 7));
  const Kokkos::View<double****, Kokkos::LayoutLeft> blocks(y.data(), 4, 3, 2, y.extent(2));
  const Kokkos::View<double**, Kokkos::LayoutStride> rows(m.data(), Kokkos::LayoutStride(3, 4, 3, 1));
  const auto pointers = P::point_to(space, "pointers", strided);
  const long before = allocations;
  tensir_update(space, 0, items, rows, 2, strided, pointers, blocks);
  // Under OpenMP, Kokkos's own policies allocate.
  check(allocations == before || space.name() == std::string("OpenMP"), "a second call allocates");
  check_entries(
      y, [&](int i, int j, int item) { return rotated(i, j, item) + value(i, j, item); }, "the user's Views");

  // The group that is read through `at` has two items.
  const auto places = Places::make("places", items);
  Kokkos::parallel_for(
      items, KOKKOS_LAMBDA(int item) { Places::at(places, item) = item % 2; });
  tensir_pick(space, 0, items, places, Kokkos::subview(x, Kokkos::ALL, std::pair(5, 7)), y);
  check_entries(
      y, [](int i, int j, int item) { return value(i, j, 5 + item % 2); }, "picked items");

  check_refusal([&] { tensir_update(space, 30, 8, m, 2, x, p, y); },
                "tensir_update, argument %X: the View \"x\" holds 37 items, but must hold 38");
  check_refusal([&] { tensir_update(space, -1, 8, m, 2, x, p, y); },
                "tensir_update: first = -1 and count = 8 are no range of items");
  check_refusal(
      [&] { tensir_update(space, 0, 1, Kokkos::View<double**, Kokkos::LayoutLeft>("w", 3, 3), 2, x, p, y); },
      "tensir_update, argument %M: the View \"w\" has extents (3, 3) and strides (1, 3), but must have "
      "extents (3, 3) and strides (4, 1)");
  check_refusal(
      [&] { tensir_update(space, 0, 1, m, 2, x, p, Y::View<>("w", 4, 5, 2)); },
      "tensir_update, argument %Y: the View \"w\" has extents (4, 5, 2) and strides (1, 4, 20), but "
      "must have extents (4, 6, any) and strides (1, 4, 24)");
  check_refusal([&] { Y::from_plain(space, Y::make("w", 4), plain); },
                "from_plain: the View \"w\" holds 4 items, but must hold 37");
  tensir_update(space, 0, 0, m, 2, X::make("none", 0), P::make("none", 0), Y::make("none", 0));
}

void test_no_group() {
  const Kokkos::View<float[4][4], Kokkos::LayoutLeft, Kokkos::HostSpace> a("a");
  const Kokkos::View<float, Kokkos::HostSpace> t("t");
  for (int n = 0; n < 16; ++n) a(n % 4, n / 4) = static_cast<float>(n);
  tensir_trace(Kokkos::DefaultHostExecutionSpace(), a, t);
  Kokkos::fence();
  check(t() == 30, "the trace");

  static std::string launched;
  Kokkos::Tools::Experimental::set_begin_parallel_for_callback(
      [](const char* name, uint32_t, uint64_t*) { launched = name; });
  tensir_trace(Kokkos::DefaultHostExecutionSpace(), a, t);
  Kokkos::Tools::Experimental::set_begin_parallel_for_callback(nullptr);
  check(launched == "tensir_trace" || Kokkos::DefaultHostExecutionSpace().concurrency() > 1,
        "a tool sees one thread's launch");
}

void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  test_groups();
  test_no_group();
  return failures > 0 ? 1 : 0;
}
