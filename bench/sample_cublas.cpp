// The part of cuBLAS that the device benchmark calls, on host memory, so that its chains can be tested
// without a GPU.
#include <cstdint>

extern "C" {

// NOLINTBEGIN(readability-identifier-naming): the names are cuBLAS's
int cublasCreate_v2(void** handle) {
  static char context = 0;
  *handle = &context;
  return 0;
}

int cublasDgemmStridedBatched(void* /*handle*/, int a_transposed, int b_transposed, int m, int n, int k,
                              const double* alpha, const double* a, int lda, std::int64_t a_distance,
                              const double* b, int ldb, std::int64_t b_distance, const double* beta,
                              double* c, int ldc, std::int64_t c_distance, int items) {
  for (int item = 0; item < items; ++item, a += a_distance, b += b_distance, c += c_distance) {
    for (int entry = 0; entry < m * n; ++entry) {
      const int i = entry % m;
      const int j = entry / m;
      double sum = 0;
      for (int l = 0; l < k; ++l)
        sum += a[a_transposed != 0 ? l + i * lda : i + l * lda] *
               b[b_transposed != 0 ? j + l * ldb : l + j * ldb];
      c[i + j * ldc] = *alpha * sum + (*beta == 0 ? 0 : *beta * c[i + j * ldc]);
    }
  }
  return 0;
}

int cublasDgeam(void* /*handle*/, int a_transposed, int b_transposed, int m, int n, const double* alpha,
                const double* a, int lda, const double* beta, const double* b, int ldb, double* c, int ldc) {
  if (a_transposed != 0 || b_transposed != 0) return 1;
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < m; ++i)
      c[i + j * ldc] = *alpha * a[i + j * lda] + (*beta == 0 ? 0 : *beta * b[i + j * ldb]);
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)
}
