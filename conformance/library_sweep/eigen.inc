// Follows the source of a kernel that calls Eigen.
#include "sweep.h"

namespace calls = TensirCalls_eigen;

template <class T, bool by_rows>
auto map_of(const sweep::Matrix<T>& matrix, long rows, long columns) {
  using Like = calls::Matrix<T, false, 2, 2, by_rows ? 2 : 1, by_rows ? 1 : 2>;
  const long stride = !by_rows ? matrix.column : rows == 1 ? columns : matrix.row;
  return typename Like::Map(matrix.first, rows, columns, typename Like::Stride(stride, 1));
}

template <class T, bool a_by_rows, bool b_by_rows>
void sweep_run_time_sizes() {
  const auto sizes = sweep::edge_sizes({{239, 64, 64}, {511, 1, 67}, {1, 511, 67}});
  sweep::run_layouts<T>("Eigen", a_by_rows, b_by_rows, sizes, [](const sweep::Product<T>& p) {
    const auto [m, n, k] = p.sizes;
    calls::multiply<false, false, -1>(T{1}, map_of<T, a_by_rows>(p.a, m, k), map_of<T, b_by_rows>(p.b, k, n), p.beta,
                                      map_of<T, false>(p.c, m, n));
  });
}

// Each of these takes its own compilation, so they are few.
template <class T, bool a_by_rows, bool b_by_rows, bool lazy, long m, long n, long k>
void sweep_sizes_in_types() {
  using A = calls::Matrix<T, true, m, k, a_by_rows ? k : 1, a_by_rows ? 1 : m>;
  using B = calls::Matrix<T, true, k, n, b_by_rows ? n : 1, b_by_rows ? 1 : k>;
  using C = calls::Matrix<T, true, m, n, 1, m>;
  const auto multiply = [](const sweep::Product<T>& p) {
    calls::gemm<A, B, C, lazy, false, -1>(T{1}, (char*)p.a.first, (char*)p.b.first, p.beta, (char*)p.c.first);
  };
  for (const int beta : {0, 1})
    sweep::run<T>("Eigen, fixed", {sweep::Gap::none, a_by_rows, b_by_rows, beta}, {{m, n, k}}, multiply);
}

template <class T, bool a_by_rows, bool b_by_rows, long... rows>
void sweep_layout() {
  sweep_run_time_sizes<T, a_by_rows, b_by_rows>();
  (sweep_sizes_in_types<T, a_by_rows, b_by_rows, true, rows, rows % 4 + 1, rows % 7 + 3>(), ...);
  if constexpr (sweep::is_long) {
    (sweep_sizes_in_types<T, a_by_rows, b_by_rows, false, rows, rows % 4 + 1, rows % 7 + 13>(), ...);
  }
}

template <class T, long... rows>
void sweep_type() {
  sweep_layout<T, false, false, rows...>();
  sweep_layout<T, false, true, rows...>();
  sweep_layout<T, true, false, rows...>();
  sweep_layout<T, true, true, rows...>();
}

int main() {
#ifdef SWEEP_LONG
  sweep_type<float, 1, 3, 6, 12, 17, 31>();
  sweep_type<double, 1, 3, 6, 12, 17>();
#else
  sweep_layout<float, false, true, 31>();
  sweep_layout<double, true, false, 3>();
#endif
  return sweep::report();
}
