R"tensir(#include <libxsmm.h>
#include <pthread.h>

namespace {
namespace TensirCalls_libxsmm {

// The strides are in scalars, from one row or column to the next.
struct Shape {
  libxsmm_blasint m, n, k, a_column, b_row, b_column, beta, c_column;
};

typedef void (*Code)();

#if LIBXSMM_VERSION_MAJOR >= 2
template <class T>
Code dispatch(const Shape& s, libxsmm_blasint ldb, int flags) {
  const libxsmm_datatype type = sizeof(T) == 4 ? LIBXSMM_DATATYPE_F32 : LIBXSMM_DATATYPE_F64;
  return (Code)libxsmm_dispatch_gemm(
      libxsmm_create_gemm_shape(s.m, s.n, s.k, s.a_column, ldb, s.c_column, type, type, type, type),
      flags | (s.beta ? 0 : LIBXSMM_GEMM_FLAG_BETA_0), LIBXSMM_GEMM_PREFETCH_NONE);
}

inline void enter(Code code, void* a, void* b, void* c) {
  libxsmm_gemm_param operands;
  operands.a.primary = a, operands.b.primary = b, operands.c.primary = c;
  ((libxsmm_gemmfunction)code)(&operands);
}
#else
inline auto dispatcher(float) { return libxsmm_smmdispatch; }
inline auto dispatcher(double) { return libxsmm_dmmdispatch; }

template <class T>
Code dispatch(const Shape& s, libxsmm_blasint ldb, int flags) {
  const int prefetch = LIBXSMM_GEMM_PREFETCH_NONE;
  const T one = 1, beta = s.beta;
  return (Code)dispatcher(one)(s.m, s.n, s.k, &s.a_column, &ldb, &s.c_column, &one, &beta, &flags, &prefetch);
}

template <class T>
void enter(Code code, T* a, T* b, T* c) { ((void (*)(const T*, const T*, T*, ...))code)(a, b, c); }
#endif

// Stands for the code of a shape that LIBXSMM generates none for, as on a system that forbids it.
inline void no_code() {}

// LIBXSMM's generator takes more stack than the caller may have, so it gets a thread of its own.
template <class T>
__attribute__((noinline)) Code generate(const Shape& shape) {
  struct Job { const Shape& shape; Code code; } job{shape, nullptr};
  const auto work = [](void* given) -> void* {
    const Shape& s = ((Job*)given)->shape;
    ((Job*)given)->code = s.b_row == 1 ? dispatch<T>(s, s.b_column, LIBXSMM_GEMM_FLAG_NONE)
                                       : dispatch<T>(s, s.b_row, LIBXSMM_GEMM_FLAG_TRANS_B);
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 8 << 20);
  pthread_t thread;
  if (pthread_create(&thread, &attributes, work, &job) == 0) pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return job.code ? job.code : no_code;
}

template <class T>
__attribute__((noinline)) void plain_loops(const Shape& s, const T* a, const T* b, T* c) {
  for (long j = 0; j < s.n; ++j) {
    for (long i = 0; i < s.m; ++i) {
      T sum = s.beta ? c[i + j * s.c_column] : 0;
      for (long l = 0; l < s.k; ++l) sum += a[i + l * s.a_column] * b[l * s.b_row + j * s.b_column];
      c[i + j * s.c_column] = sum;
    }
  }
}

// Threads that come first at once all get the same code.
template <class T, libxsmm_blasint... sizes>
__attribute__((noinline)) void gemm(char* a, char* b, char* c) {
  static constexpr Shape shape{sizes...};
  static Code known;
  Code code = __atomic_load_n(&known, __ATOMIC_ACQUIRE);
  if (!code) __atomic_store_n(&known, code = generate<T>(shape), __ATOMIC_RELEASE);
  code == no_code ? plain_loops(shape, (T*)a, (T*)b, (T*)c) : enter(code, (T*)a, (T*)b, (T*)c);
}

}  // namespace TensirCalls_libxsmm
}  // namespace
)tensir"
