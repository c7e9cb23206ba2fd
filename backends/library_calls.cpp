#include "backends/library_calls.h"

#include <fmt/format.h>

#include <set>

#include "backends/vector_spelling.h"
#include "lower/library/libraries.h"
#include "lower/vector/vector_walk.h"

namespace tensir::backends {
namespace {

using lower::Library;

constexpr std::string_view blis_definitions = R"(#include <blis.h>
#include <stdlib.h>

namespace TensirCalls_blis {

inline auto routine(float) { return bli_sgemm_ex; }
inline auto routine(double) { return bli_dgemm_ex; }

template <class T>
static __attribute__((noinline)) void gemm(bool unpacked, dim_t m, dim_t n, dim_t k, T alpha, char* a, inc_t a_row,
                                           inc_t a_column, char* b, inc_t b_row, inc_t b_column, T beta, char* c,
                                           inc_t c_column) {
  rntm_t settings;
  bli_rntm_init(&settings);
  bli_rntm_set_num_threads(1, &settings);
  bli_rntm_set_l3_sup(unpacked, &settings);
  routine(alpha)(BLIS_NO_TRANSPOSE, BLIS_NO_TRANSPOSE, m, n, k, &alpha, (T*)a, a_row, a_column, (T*)b, b_row,
                 b_column, &beta, (T*)c, 1, c_column, nullptr, &settings);
}

}  // namespace TensirCalls_blis
)";

constexpr std::string_view eigen_definitions = R"(#ifndef EIGEN_DONT_PARALLELIZE
#define EIGEN_DONT_PARALLELIZE
#endif
#ifndef EIGEN_NO_DEBUG
#define EIGEN_NO_DEBUG
#endif
#include <Eigen/Core>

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
template <class A, class B, class C, bool lazy, bool scaled, int old, class T>
static __attribute__((noinline)) void gemm(T alpha, char* a, char* b, T beta, char* c) {
  typename C::Map result = C::at(c);
  const auto apply = [&](const auto& product) {
    if constexpr (old == 0) result.noalias() = product; else result.noalias() += product;
  };
  if constexpr (old != 0 && old != 1) {
    if (beta == 0) result.setZero(); else if (beta != 1) result *= beta;
  }
  const typename A::Map left = A::at(a);
  const typename B::Map right = B::at(b);
  if constexpr (lazy && scaled) apply(alpha * left.lazyProduct(right));
  else if constexpr (lazy) apply(left.lazyProduct(right));
  else if constexpr (scaled) apply(alpha * left * right);
  else apply(left * right);
}

}  // namespace TensirCalls_eigen
)";

constexpr std::string_view libxsmm_definitions = R"(#include <libxsmm.h>

namespace TensirCalls_libxsmm {

inline auto dispatcher(float) { return libxsmm_smmdispatch; }
inline auto dispatcher(double) { return libxsmm_dmmdispatch; }

template <class T, int m, int n, int k, int a_column, int b_row, int b_column, int beta, int c_column>
struct Gemm {
  typedef void (*Kernel)(const T*, const T*, T*, ...);

  // Where LIBXSMM generates no code, as on a system that forbids it.
  static void plain(const T* a, const T* b, T* c, ...) {
    for (long j = 0; j < n; ++j) {
      for (long i = 0; i < m; ++i) {
        T sum = beta ? c[i + j * c_column] : 0;
        for (long l = 0; l < k; ++l) sum += a[i + l * a_column] * b[l * b_row + j * b_column];
        c[i + j * c_column] = sum;
      }
    }
  }

  static __attribute__((noinline)) Kernel dispatch() {
    const libxsmm_blasint lda = a_column, ldb = b_row == 1 ? b_column : b_row, ldc = c_column;
    const int flags = b_row == 1 ? LIBXSMM_GEMM_FLAG_NONE : LIBXSMM_GEMM_FLAG_TRANS_B;
    const int prefetch = LIBXSMM_GEMM_PREFETCH_NONE;
    const T one = 1, old = beta;
    const Kernel kernel = dispatcher(one)(m, n, k, &lda, &ldb, &ldc, &one, &old, &flags, &prefetch);
    return kernel ? kernel : plain;
  }

  // Threads that come first at once all get the same kernel.
  static __attribute__((noinline)) void call(char* a, char* b, char* c) {
    static Kernel known;
    Kernel kernel = __atomic_load_n(&known, __ATOMIC_ACQUIRE);
    if (!kernel) __atomic_store_n(&known, kernel = dispatch(), __ATOMIC_RELEASE);
    kernel((const T*)a, (const T*)b, (T*)c);
  }
};

}  // namespace TensirCalls_libxsmm
)";

struct LibraryText {
  std::string_view guard;
  std::string_view definitions;
  std::string_view instructions;
};

LibraryText text_of(Library library) {
  switch (library) {
    case Library::blis:
      return {"TENSIR_CALLS_BLIS", blis_definitions, "It calls BLIS: link with -lblis."};
    case Library::eigen:
      return {"TENSIR_CALLS_EIGEN", eigen_definitions,
              "It calls Eigen: compile its source as C++17 with $(pkg-config --cflags eigen3), and link with "
              "-lstdc++."};
    case Library::libxsmm:
      break;
  }
  return {"TENSIR_CALLS_LIBXSMM", libxsmm_definitions,
          "It calls LIBXSMM: link with -lxsmm -lxsmmnoblas -pthread -ldl -lm."};
}

std::vector<const lower::GemmShape*> calls_of(const lower::Kernel& kernel) {
  std::vector<const lower::GemmShape*> shapes;
  lower::for_each_op(kernel.body, [&](const lower::Op& op) {
    if (const auto* gemm = std::get_if<lower::Gemm>(&op.node)) shapes.push_back(gemm->shape.get());
  });
  return shapes;
}

std::set<Library> libraries_of(const lower::Kernel& kernel) {
  std::set<Library> libraries;
  for (const lower::GemmShape* shape : calls_of(kernel)) libraries.insert(shape->library);
  return libraries;
}

std::string blis_architecture(const lower::Kernel& kernel) {
  const bool is_large = std::ranges::any_of(calls_of(kernel), [](const lower::GemmShape* shape) {
    return shape->library == Library::blis && lower::is_large_for_blis(*shape);
  });
  return fmt::format(R"(// For a CPU that BLIS does not know. It reads the variable in its first call.
#ifdef TENSIR_BLIS_ARCH_{0}
__attribute__((constructor)) static void TensirCalls_blis_for_{1}() {{ setenv("BLIS_ARCH_TYPE", TENSIR_BLIS_ARCH_{0}, 0); }}
#endif

)",
                     is_large ? "LARGE" : "SMALL", kernel.name);
}

std::string eigen_matrix(const lower::GemmShape& shape, std::int64_t rows, std::int64_t columns,
                         lower::GemmShape::Strides strides) {
  return fmt::format("TensirCalls_eigen::Matrix<{}, {}, {}, {}, {}, {}>", ir::c_name_of(shape.scalar),
                     shape.fixed_sizes, rows, columns, strides.row, strides.column);
}

}  // namespace

std::vector<std::string> called_libraries(const lower::Kernel& kernel) {
  std::vector<std::string> names;
  for (const Library library : libraries_of(kernel)) names.emplace_back(lower::traits_of(library).name);
  return names;
}

std::string library_definitions(const lower::Kernel& kernel) {
  std::string text;
  for (const Library library : libraries_of(kernel)) {
    const LibraryText own = text_of(library);
    text += fmt::format("#ifndef {0}\n#define {0}\n{1}#endif\n\n", own.guard, own.definitions);
    if (library == Library::blis) text += blis_architecture(kernel);
  }
  return text;
}

std::string library_instructions(const lower::Kernel& kernel) {
  std::string text;
  for (const Library library : libraries_of(kernel))
    text += fmt::format(" * {}\n", text_of(library).instructions);
  return text;
}

std::string library_call(const lower::GemmShape& shape, const std::array<std::string, 5>& variables) {
  const std::string_view type = ir::c_name_of(shape.scalar);
  const auto factor = [&](const std::string& variable, double value) {
    return variable.empty() ? fmt::format("({})({})", type, literal(shape.scalar, value)) : variable;
  };
  const auto& [a, b, c, alpha_variable, beta_variable] = variables;
  const std::string alpha = factor(alpha_variable, shape.alpha);
  const std::string beta = factor(beta_variable, shape.beta);
  const int old =
      beta_variable.empty() && (shape.beta == 0 || shape.beta == 1) ? static_cast<int>(shape.beta) : -1;
  switch (shape.library) {
    case Library::blis:
      return fmt::format("TensirCalls_blis::gemm({}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {});",
                         shape.unpacked, shape.rows, shape.columns, shape.depth, alpha, a, shape.a.row,
                         shape.a.column, b, shape.b.row, shape.b.column, beta, c, shape.c.column);
    case Library::eigen:
      return fmt::format("TensirCalls_eigen::gemm<{}, {}, {}, {}, {}, {}>({}, {}, {}, {}, {});",
                         eigen_matrix(shape, shape.rows, shape.depth, shape.a),
                         eigen_matrix(shape, shape.depth, shape.columns, shape.b),
                         eigen_matrix(shape, shape.rows, shape.columns, shape.c), shape.unpacked,
                         !alpha_variable.empty() || shape.alpha != 1, old, alpha, a, b, beta, c);
    case Library::libxsmm:
      break;
  }
  return fmt::format("TensirCalls_libxsmm::Gemm<{}, {}, {}, {}, {}, {}, {}, {}, {}>::call({}, {}, {});", type,
                     shape.rows, shape.columns, shape.depth, shape.a.column, shape.b.row, shape.b.column, old,
                     shape.c.column, a, b, c);
}

}  // namespace tensir::backends
