R"tensir(#include <blis.h>
#include <stdlib.h>

namespace {
namespace TensirCalls_blis {

// The strides are in scalars, from one row or column to the next.
template <class T>
struct Matrix {
  T* first;
  inc_t row, column;
};

inline auto routine(float) { return bli_sgemm_ex; }
inline auto routine(double) { return bli_dgemm_ex; }

template <class T>
void multiply(bool packs, dim_t m, dim_t n, dim_t k, T alpha, Matrix<T> a, Matrix<T> b, T beta, Matrix<T> c) {
  rntm_t settings = BLIS_RNTM_INITIALIZER;
  bli_rntm_set_num_threads(1, &settings);
  bli_rntm_set_l3_sup(!packs, &settings);
  routine(alpha)(BLIS_NO_TRANSPOSE, BLIS_NO_TRANSPOSE, m, n, k, &alpha, a.first, a.row, a.column, b.first, b.row,
                 b.column, &beta, c.first, c.row, c.column, nullptr, &settings);
}

template <class T>
void copy(dim_t rows, dim_t columns, Matrix<T> from, Matrix<T> to) {
  for (dim_t j = 0; j < columns; ++j) {
    if (from.row == 1) {
      __builtin_memcpy(to.first + j * to.column, from.first + j * from.column, rows * sizeof(T));
    } else {
      for (dim_t i = 0; i < rows; ++i) to.first[i + j * to.column] = from.first[i * from.row + j * from.column];
    }
  }
}

// BLIS's kernels for small matrices read whole vectors at an edge, so they only ever get copies, with room
// after each column and a spare column on both sides. Past the size at which copying pays, BLIS packs: it
// then copies the factors itself, and every tile of the result that is not whole.
template <class T>
__attribute__((noinline)) void gemm(dim_t m, dim_t n, dim_t k, T alpha, char* a, inc_t a_row, inc_t a_column, char* b,
                                    inc_t b_row, inc_t b_column, T beta, char* c, inc_t c_column) {
  const Matrix<T> left{(T*)a, a_row, a_column}, right{(T*)b, b_row, b_column}, result{(T*)c, 1, c_column};
  const dim_t room = 64 / sizeof(T), most_copied = 1 << 16;
  const inc_t height = m + room, depth = k + room;
  const dim_t left_size = height * (k + 2), right_size = depth * (n + 2), product_size = height * (n + 2);
  const dim_t size = left_size + right_size + product_size;
  T* const memory = size <= most_copied ? (T*)calloc(size, sizeof(T)) : nullptr;
  if (!memory) return multiply(true, m, n, k, alpha, left, right, beta, result);

  const Matrix<T> left_copy{memory + height, 1, height}, right_copy{memory + left_size + depth, 1, depth};
  const Matrix<T> product{memory + left_size + right_size + height, 1, height};
  copy(m, k, left, left_copy);
  copy(k, n, right, right_copy);
  if (beta != 0) copy(m, n, result, product);
  multiply(false, m, n, k, alpha, left_copy, right_copy, beta, product);
  copy(m, n, product, result);
  free(memory);
}

}  // namespace TensirCalls_blis
}  // namespace
)tensir"
