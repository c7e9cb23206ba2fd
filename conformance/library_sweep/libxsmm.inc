// Follows the source of a kernel that calls LIBXSMM.
#include <algorithm>
#include <climits>

#include "sweep.h"

template <class T>
void sweep_type() {
  namespace calls = TensirCalls_libxsmm;
  const auto multiply = [](const sweep::Product<T>& p) {
    static calls::Shape last;
    static calls::Code code;
    const calls::Shape shape{(int)p.sizes.m, (int)p.sizes.n,  (int)p.sizes.k, (int)p.a.column,
                             (int)p.b.row,   (int)p.b.column, (int)p.beta,    (int)p.c.column};
    if (std::memcmp(&shape, &last, sizeof shape) != 0) code = calls::generate<T>(last = shape);
    if (code == calls::no_code) return calls::plain_loops(shape, p.a.first, p.b.first, p.c.first);
    calls::enter(code, p.a.first, p.b.first, p.c.first);
  };
  if (calls::generate<T>({8, 8, 8, 8, 1, 8, 1, 8}) == calls::no_code) sweep::fail("LIBXSMM generates no code");
  const auto sizes = sweep::edge_sizes({{64, 64, 64}, {239, 31, 33}, {3, 511, 127}, {511, 1, 511}});
  for (const bool b_by_rows : {false, true}) sweep::run_layouts<T>("LIBXSMM", false, b_by_rows, sizes, multiply);
}

// On a small stack, since kernels call LIBXSMM on their caller's.
int main() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::max<long>(32 << 10, PTHREAD_STACK_MIN));
  pthread_attr_setguardsize(&attributes, 1 << 20);
  const auto sweep_all = [](void*) -> void* {
    sweep_type<float>();
    sweep_type<double>();
    return nullptr;
  };
  pthread_t thread;
  if (pthread_create(&thread, &attributes, sweep_all, nullptr) != 0) sweep::fail("cannot start a thread");
  pthread_join(thread, nullptr);
  return sweep::report();
}
