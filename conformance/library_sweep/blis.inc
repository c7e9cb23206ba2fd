// Follows the source of a kernel that calls BLIS.
#include "sweep.h"

template <class T>
void sweep_type() {
  namespace calls = TensirCalls_blis;
  const auto as_kernels_do = [](const sweep::Product<T>& p) {
    calls::gemm(p.sizes.m, p.sizes.n, p.sizes.k, T{1}, (char*)p.a.first, p.a.row, p.a.column, (char*)p.b.first,
                p.b.row, p.b.column, p.beta, (char*)p.c.first, p.c.column);
  };
  // The path of large products has the same edges at small sizes.
  const auto packing = [](const sweep::Product<T>& p) {
    calls::multiply<T>(true, p.sizes.m, p.sizes.n, p.sizes.k, 1, {p.a.first, p.a.row, p.a.column},
                       {p.b.first, p.b.row, p.b.column}, p.beta, {p.c.first, 1, p.c.column});
  };
  const auto sizes = sweep::edge_sizes({{239, 64, 64}, {64, 239, 64}, {203, 201, 259}, {2, 511, 255}});
  const auto packed_sizes = sweep::edge_sizes({{96, 336, 3}, {98, 338, 3}});  // whole tiles on every CPU, and more
  for (const bool a_by_rows : {false, true}) {
    for (const bool b_by_rows : {false, true}) {
      sweep::run_layouts<T>("BLIS", a_by_rows, b_by_rows, sizes, as_kernels_do);
      sweep::run_layouts<T>("BLIS, packing", a_by_rows, b_by_rows, packed_sizes, packing);
    }
  }
}

int main() {
  sweep_type<float>();
  sweep_type<double>();
  return sweep::report();
}
