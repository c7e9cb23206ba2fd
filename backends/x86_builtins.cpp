#include "backends/x86_builtins.h"

#include <fmt/format.h>

#include "backends/libmvec.h"

namespace tensir::backends {
namespace {

struct Register {
  int bytes = 0;  // 0 if the type fills no register with floats
  const char* suffix = "";

  explicit Register(lower::ValueType type) : suffix(type.scalar == ir::ScalarType::f64 ? "pd" : "ps") {
    const int size = type.lanes * ir::size_of(type.scalar);
    if (ir::is_float(type.scalar) && size >= 16 && size <= 64) bytes = size;
  }
  [[nodiscard]] const char* all_lanes() const { return suffix[1] == 'd' ? "0xff" : "0xffff"; }
  [[nodiscard]] const char* width() const { return bytes == 32 ? "256" : ""; }
};

std::string gcc_with(std::string_view feature) {
  return fmt::format("TENSIR_GCC_X86 && defined(__{}__)", feature);
}

Builtin rounding(const Register& r, int mode) {
  if (r.bytes == 64)
    return {gcc_with("AVX512F"),
            fmt::format("__builtin_ia32_rndscale{}_mask(a, {}, a, {}, 4)", r.suffix, mode, r.all_lanes())};
  return {gcc_with(r.bytes == 32 ? "AVX" : "SSE4_1"),
          fmt::format("__builtin_ia32_round{}{}(a, {})", r.suffix, r.width(), mode)};
}

}  // namespace

std::string_view builtin_tests() {
  return R"(#ifndef TENSIR_GCC_X86
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__)
#define TENSIR_GCC_X86 1
#else
#define TENSIR_GCC_X86 0
#endif
#if defined(__x86_64__) && defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 235
#define TENSIR_LIBMVEC 1
#else
#define TENSIR_LIBMVEC 0
#endif
#endif
)";
}

std::optional<std::string> register_condition(lower::ValueType type) {
  const Register r(type);
  if (r.bytes == 0 && type.lanes > 1) return std::nullopt;
  return gcc_with(r.bytes == 64 ? "AVX512F" : (r.bytes == 32 ? "AVX" : "SSE2"));
}

std::optional<Builtin> builtin_multiply_add(lower::ValueType type, bool subtracts) {
  const Register r(type);
  if (type.lanes == 1) {
    return Builtin{gcc_with("FMA"),
                   fmt::format("__builtin_fma{}({}a, b, c)", type.scalar == ir::ScalarType::f32 ? "f" : "",
                               subtracts ? "-" : "")};
  }
  if (r.bytes == 0) return std::nullopt;
  const std::string name = fmt::format("__builtin_ia32_vf{}madd{}", subtracts ? "n" : "", r.suffix);
  if (r.bytes == 64)
    return Builtin{gcc_with("AVX512F"), fmt::format("{}512_mask(a, b, c, {}, 4)", name, r.all_lanes())};
  return Builtin{gcc_with("FMA"), fmt::format("{}{}(a, b, c)", name, r.width())};
}

std::optional<Builtin> builtin_for(ir::ScalarOp op, lower::ValueType type, const std::string& vector) {
  using enum ir::ScalarOp;
  const Register r(type);
  if (r.bytes == 0) return std::nullopt;
  constexpr int silent = 8;  // raises no inexact exception
  switch (op) {
    case fma:
      return builtin_multiply_add(type, false);
    case sqrt:
      if (r.bytes == 64)
        return Builtin{gcc_with("AVX512F"),
                       fmt::format("__builtin_ia32_sqrt{}512_mask(a, a, {}, 4)", r.suffix, r.all_lanes())};
      return Builtin{gcc_with(r.bytes == 32 ? "AVX" : "SSE2"),
                     fmt::format("__builtin_ia32_sqrt{}{}(a)", r.suffix, r.width())};
    case floor:
      return rounding(r, silent + 1);
    case ceil:
      return rounding(r, silent + 2);
    case trunc:
      return rounding(r, silent + 3);
    case rint:
    case nearbyint:
      return rounding(r, silent + 4);
      // clang-format off
    case cbrt: case exp: case exp2: case expm1: case log: case log2: case log10: case log1p: case sin: case cos:
    case tan: case asin: case acos: case atan: case sinh: case cosh: case tanh: case asinh: case acosh: case atanh:
    case erf: case erfc: case pow: case atan2: case hypot:
      // clang-format on
      return from_libmvec(op, type, vector);
    default:
      return std::nullopt;
  }
}

// GCC would convert the two halves of the vector apart.
std::optional<Builtin> builtin_convert(lower::ValueType from, lower::ValueType to,
                                       const std::string& vector) {
  const Register source(from);
  const Register result(to);
  if (source.bytes == 0 || result.bytes == 0) return std::nullopt;
  const std::string name = fmt::format("__builtin_ia32_cvt{}2{}", source.suffix, result.suffix);
  if (std::max(source.bytes, result.bytes) == 32) return Builtin{gcc_with("AVX"), name + "256(a)"};
  return Builtin{gcc_with("AVX512F"), fmt::format("{}512_mask(a, {}{{}}, 0xff, 4)", name, vector)};
}

Builtin builtin_join(const std::string& vector, const std::string& four, const std::string& eight) {
  return {gcc_with("AVX512F"), fmt::format("({0})__builtin_ia32_insertf64x4_mask(__builtin_ia32_pd512_256pd(("
                                           "{1})a), ({1})b, 1, {2}{{}}, 0xff)",
                                           vector, four, eight)};
}

std::optional<Builtin> builtin_load_first(lower::ValueType type, int count, const std::string& vector) {
  const Register r(type);
  const std::string_view scalar = ir::c_name_of(type.scalar);
  if (r.bytes == 64) {
    return Builtin{gcc_with("AVX512F"),
                   fmt::format("__builtin_ia32_loadu{}512_mask((const {}*)p, {}{{}}, {})", r.suffix, scalar,
                               vector, (1 << count) - 1)};
  }
  if (r.bytes == 0 || (count & (count - 1)) == 0) return std::nullopt;
  std::vector<int> mask(type.lanes);
  std::fill_n(mask.begin(), count, -1);
  const std::string mask_type = fmt::format("mask_{}_{}", vector, count);
  return Builtin{gcc_with("AVX"),
                 fmt::format("__builtin_ia32_maskload{}{}((const {}*)p, {}{{{}}})", r.suffix, r.width(),
                             vector, mask_type, fmt::join(mask, ", ")),
                 fmt::format("typedef {} {} __attribute__((vector_size({})));\n",
                             type.scalar == ir::ScalarType::f64 ? "long long" : "int", mask_type, r.bytes)};
}

std::optional<Builtin> builtin_any(lower::ValueType type) {
  const int bytes = type.lanes * ir::size_of(type.scalar);
  const auto as = [&](const char* lane) {
    return fmt::format("({} __attribute__((vector_size({}))))a", lane, bytes);
  };
  if (bytes == 64)
    return Builtin{gcc_with("AVX512F"),
                   fmt::format("__builtin_ia32_ptestmd512({0}, {0}, 0xffff) != 0", as("int"))};
  if (bytes != 32 && bytes != 16) return std::nullopt;
  return Builtin{gcc_with(bytes == 32 ? "AVX2" : "SSE2"),
                 fmt::format("__builtin_ia32_pmovmskb{}({}) != 0", 8 * bytes, as("char"))};
}

// AVX2's masked store is slower than storing in pieces.
std::optional<Builtin> builtin_store_first(lower::ValueType type, int count) {
  const Register r(type);
  if (r.bytes != 64) return std::nullopt;
  return Builtin{gcc_with("AVX512F"), fmt::format("__builtin_ia32_storeu{}512_mask(({}*)p, v, {})", r.suffix,
                                                  ir::c_name_of(type.scalar), (1 << count) - 1)};
}

}  // namespace tensir::backends
