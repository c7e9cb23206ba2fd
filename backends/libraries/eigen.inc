R"tensir(// Eigen's headers reopen this namespace, so all that is made from them is local to this file. The linker would
// otherwise keep one copy of each template for the whole program, whatever flags that copy was built with.
#ifndef EIGEN_WORLD_VERSION
inline namespace { namespace Eigen {} }
#endif
#ifndef EIGEN_DONT_PARALLELIZE
#define EIGEN_DONT_PARALLELIZE
#endif
#ifndef EIGEN_NO_DEBUG
#define EIGEN_NO_DEBUG
#endif
// Eigen 5 has kernels of its own for AVX-512, which take ten times as long to compile.
#ifndef EIGEN_USE_AVX512_GEMM_KERNELS
#define EIGEN_USE_AVX512_GEMM_KERNELS 0
#endif
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-variable"
#include <Eigen/Core>
#pragma GCC diagnostic pop

namespace {
namespace TensirCalls_eigen {

template <class T, bool fixed, long rows, long columns, long row_stride, long column_stride>
struct Matrix {
  static constexpr bool by_rows = fixed && rows == 1 ? columns != 1 : row_stride != 1 && !(fixed && columns == 1);
  static constexpr long inner = by_rows ? column_stride : row_stride;
  static constexpr long outer = fixed && (rows == 1 || columns == 1) ? 0 : by_rows ? row_stride : column_stride;
  using Stride = Eigen::Stride<fixed ? outer : Eigen::Dynamic, inner>;
  using Map = Eigen::Map<Eigen::Matrix<T, fixed ? rows : Eigen::Dynamic, fixed ? columns : Eigen::Dynamic,
                                       by_rows ? Eigen::RowMajor : Eigen::ColMajor>, Eigen::Unaligned, Stride>;
  static Map at(char* first) { return Map((T*)first, rows, columns, Stride(outer, inner)); }
};

// `old` is 0 or 1 where beta is known to be that.
template <bool lazy, bool scaled, int old, class T, class Left, class Right, class Result>
inline void multiply(T alpha, const Left& left, const Right& right, T beta, Result result) {
  const auto apply = [&](const auto& product) {
    if constexpr (old == 0) result.noalias() = product; else result.noalias() += product;
  };
  if constexpr (old != 0 && old != 1) {
    if (beta == 0) result.setZero(); else if (beta != 1) result *= beta;
  }
  if constexpr (lazy && scaled) apply(alpha * left.lazyProduct(right));
  else if constexpr (lazy) apply(left.lazyProduct(right));
  else if constexpr (scaled) apply(alpha * left * right);
  else apply(left * right);
  (void)alpha, (void)beta;
}

template <class A, class B, class C, bool lazy, bool scaled, int old, class T>
__attribute__((noinline)) void gemm(T alpha, char* a, char* b, T beta, char* c) {
  multiply<lazy, scaled, old>(alpha, A::at(a), B::at(b), beta, C::at(c));
}

}  // namespace TensirCalls_eigen
}  // namespace
)tensir"
