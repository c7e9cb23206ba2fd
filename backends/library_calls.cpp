#include "backends/library_calls.h"

#include <fmt/format.h>

#include <set>

#include "backends/vector_spelling.h"
#include "lower/library/libraries.h"
#include "lower/vector/vector_walk.h"

namespace tensir::backends {
namespace {

using lower::Library;

constexpr std::string_view blis_definitions =
#include "backends/libraries/blis.inc"
    ;
constexpr std::string_view eigen_definitions =
#include "backends/libraries/eigen.inc"
    ;
constexpr std::string_view libxsmm_definitions =
#include "backends/libraries/libxsmm.inc"
    ;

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
  return {
      "TENSIR_CALLS_LIBXSMM", libxsmm_definitions,
      "It calls LIBXSMM: link with -lxsmm -pthread -ldl -lm, and before version 2 with -lxsmmnoblas too."};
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
      return fmt::format("TensirCalls_blis::gemm({}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {});",
                         shape.rows, shape.columns, shape.depth, alpha, a, shape.a.row, shape.a.column, b,
                         shape.b.row, shape.b.column, beta, c, shape.c.column);
    case Library::eigen:
      return fmt::format("TensirCalls_eigen::gemm<{}, {}, {}, {}, {}, {}>({}, {}, {}, {}, {});",
                         eigen_matrix(shape, shape.rows, shape.depth, shape.a),
                         eigen_matrix(shape, shape.depth, shape.columns, shape.b),
                         eigen_matrix(shape, shape.rows, shape.columns, shape.c), shape.unpacked,
                         !alpha_variable.empty() || shape.alpha != 1, old, alpha, a, b, beta, c);
    case Library::libxsmm:
      break;
  }
  return fmt::format("TensirCalls_libxsmm::gemm<{}, {}, {}, {}, {}, {}, {}, {}, {}>({}, {}, {});", type,
                     shape.rows, shape.columns, shape.depth, shape.a.column, shape.b.row, shape.b.column, old,
                     shape.c.column, a, b, c);
}

}  // namespace tensir::backends
