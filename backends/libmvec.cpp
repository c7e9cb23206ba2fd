#include "backends/libmvec.h"

#include <fmt/format.h>

#include <bit>
#include <limits>

namespace tensir::backends {
namespace {

// The functions run their main path on all lanes and then mend the unusual ones, so they raise exceptions for
// valid arguments. Up to this magnitude they do not; some do for as little as 0 or 1.
std::optional<double> tame_magnitude(ir::ScalarOp op, lower::ValueType type) {
  using enum ir::ScalarOp;
  if (op == acosh || ir::arity_of(op) == 2) return std::nullopt;
  const bool is_double = type.scalar == ir::ScalarType::f64;
  const bool is_widest = type.lanes * ir::size_of(type.scalar) == 64;
  if (op == log || op == log2 || op == log10 || op == cbrt || (op == asinh && is_widest))
    return is_double ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
  if (op == log1p || op == atan || op == tanh || op == erf) return 0x1p100;
  return op == asinh && is_double ? 0x1p60 : 0x1p20;
}

enum class Bound : bool { most_magnitude, least_value };

// Whether a lane of the operand is beyond the bound, which is positive, or NaN. The test itself raises
// nothing.
std::string is_beyond(Bound kind, double bound, char operand, lower::ValueType type,
                      const std::string& vector) {
  const bool is_double = type.scalar == ir::ScalarType::f64;
  const bool is_upper = kind == Bound::most_magnitude;
  const int bytes = type.lanes * ir::size_of(type.scalar);
  const std::string signed_bits = fmt::format("(decltype(a < a)){}", operand);
  const std::string bits = fmt::format("({} & INT{}_MAX)", signed_bits, is_double ? 64 : 32);
  if (bytes == 64) {
    constexpr int not_at_most = 0x16;
    constexpr int not_at_least = 0x19;
    return fmt::format("__builtin_ia32_cmp{0}512_mask(({1}){2}, {3:a}{4} - {1}{{}}, {5}, {6}, 4)",
                       is_double ? "pd" : "ps", vector, is_upper ? bits : signed_bits, bound,
                       is_double ? "" : "f", is_upper ? not_at_most : not_at_least, (1 << type.lanes) - 1);
  }
  const std::int64_t limit =
      is_double ? std::bit_cast<std::int64_t>(bound) : std::bit_cast<std::int32_t>(static_cast<float>(bound));
  return fmt::format("__builtin_ia32_movmsk{}{}(({})({}))", is_double ? "pd" : "ps", bytes == 32 ? "256" : "",
                     vector,
                     is_upper ? fmt::format("{:#x} - {}", limit, bits)
                              : fmt::format("({} - {:#x}) | {}", bits, limit, signed_bits));
}

// An expression that is 0 if the function raises nothing for these arguments; empty if there is no such test.
std::string may_raise_falsely(ir::ScalarOp op, lower::ValueType type, const std::string& vector) {
  using enum Bound;
  if (op == ir::ScalarOp::pow) {
    // So that the result is far from both ends of the range.
    const double base = type.scalar == ir::ScalarType::f64 ? 0x1p100 : 0x1p14;
    return fmt::format("({} | {} | {})", is_beyond(most_magnitude, base, 'a', type, vector),
                       is_beyond(least_value, 1 / base, 'a', type, vector),
                       is_beyond(most_magnitude, 8, 'b', type, vector));
  }
  const std::optional<double> tame = tame_magnitude(op, type);
  return tame ? is_beyond(most_magnitude, *tame, 'a', type, vector) : "";
}

// In MXCSR, 0xd has the flags of the three exceptions, and 0x680 their masks. A true one gives no finite
// result.
constexpr std::string_view quiet_call =
    R"({vector} {name}({parameters}) __asm__("{symbol}") __attribute__((const));
// Holds back the vector function's exceptions, and lets the scalar one raise those that are due.
static __attribute__((noinline)) {vector} quiet_{name}({parameters}) {{
  unsigned before, after;
  __asm__ volatile("stmxcsr %0" : "=m"(before));
  const unsigned masked = before | 0x680;
  if (masked != before) __asm__ volatile("ldmxcsr %0" : : "m"(masked));
  __asm__ volatile("" : "+v"(a));
  {vector} result = {name}({arguments});
  __asm__ volatile("stmxcsr %0" : "=m"(after), "+v"(result));
  if (masked == before && (after & ~before & 0xd) == 0) return result;
  __asm__ volatile("ldmxcsr %2" : "+v"(a), "+v"(result) : "m"(before));
  for (int i = 0; i < {lanes}; ++i) {{
    if (__builtin_isfinite(result[i])) continue;
    volatile auto raised = __builtin_{scalar}({lane_arguments});
    (void)raised;
  }}
  return result;
}}
)";

}  // namespace

Builtin from_libmvec(ir::ScalarOp op, lower::ValueType type, const std::string& vector) {
  const bool binary = ir::arity_of(op) == 2;
  const int bytes = type.lanes * ir::size_of(type.scalar);
  const std::string scalar =
      fmt::format("{}{}", ir::name_of(op), type.scalar == ir::ScalarType::f32 ? "f" : "");
  const std::string symbol = fmt::format("_ZGV{}N{}{}_{}", bytes == 64 ? 'e' : (bytes == 32 ? 'd' : 'b'),
                                         type.lanes, binary ? "vv" : "v", scalar);
  const std::string name = "libmvec" + symbol;
  const char* arguments = binary ? "a, b" : "a";
  std::string call = fmt::format("quiet_{}({})", name, arguments);
  // Reading MXCSR twice takes as long as the function on some CPUs.
  if (const std::string test = may_raise_falsely(op, type, vector); !test.empty())
    call = fmt::format("__builtin_expect({} != 0, 0) ? {} : {}({})", test, call, name, arguments);
  return {
      fmt::format("TENSIR_LIBMVEC && defined(__{}__)",
                  bytes == 64 ? "AVX512F" : (bytes == 32 ? "AVX2" : "SSE2")),
      call,
      fmt::format(quiet_call, fmt::arg("vector", vector), fmt::arg("name", name), fmt::arg("symbol", symbol),
                  fmt::arg("parameters", binary ? fmt::format("{0} a, {0} b", vector) : vector + " a"),
                  fmt::arg("arguments", arguments), fmt::arg("lanes", type.lanes), fmt::arg("scalar", scalar),
                  fmt::arg("lane_arguments", binary ? "a[i], b[i]" : "a[i]"))};
}

}  // namespace tensir::backends
