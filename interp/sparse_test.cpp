// Thinly filled operands cost the interpreter only their entries, and mean what dense ones do.
#include <fmt/format.h>

#include "interp/call_data.h"
#include "interp/trials.h"
#include "ir/parser.h"
#include "ir/testing.h"

namespace tensir::interp {
namespace {

// With 2 on the diagonal and 3 below it.
ir::Module with_band_file(const std::string& text, int size) {
  std::string file =
      fmt::format("%%MatrixMarket matrix coordinate real general\n{0} {0} {1}\n", size, 2 * size - 1);
  for (int i = 1; i <= size; ++i)
    file += fmt::format("{0} {0} 2\n", i) + (i < size ? fmt::format("{} {} 3\n", i + 1, i) : "");
  return ir::parse_module({"test.tir", text}, {}, [&](const auto&) { return file; });
}

double real_at(const ir::Call& call, std::size_t argument, std::int64_t position) {
  return std::get<double>(
      ir::read_scalar(ir::ScalarType::f64, &call.arguments[argument].bytes[8 * position]));
}

TEST_CASE("a product with a large band matrix evaluates only its entries") {
  constexpr int size = 10000;
  const std::string layout = GENERATE("", ",strided<10000,1>", ",csc<@p>");
  const std::string operands =
      GENERATE("{ik, k to i}, 1.0, @A, %x, 0.0, %y : !A, !x", "{k, ik to i}, 1.0, %x, @A, 0.0, %y : !x, !A");
  const ir::Module module = with_band_file(fmt::format(R"(
    pattern @p : {0}x{0} = file "a"
    !A = memref<f64x{0}x{0}{1}>
    !x = memref<f64x{0}>
    constant @A : !A = file "a"
    define @f(%x: !x, %y: !x) {{ log {2} to !x }})",
                                                       size, layout, operands),
                                           size);
  const ir::Call call = plain_call(module.functions[0], {}, 1);
  const Expectation result = interpret(module, module.functions[0], call);
  CHECK(result.terms == 2 * size - 1);
  for (const int i : {1, 77, size - 1})
    CHECK(real_at(result.after, 1, i) == 3 * real_at(call, 0, i - 1) + 2 * real_at(call, 0, i));
}

TEST_CASE("the skipped zeros of a view keep the bound, and let a NaN through") {
  constexpr int size = 600;
  const ir::Module module = with_band_file(R"(
    !A = memref<f64x600x600>
    !part = memref<f64x599x599,strided<1,600>>
    !x = memref<f64x599>
    constant @A : !A = file "a"
    define @f(%x: !x, %y: !x, %z: !x) {
      %copy = alloca : memref<f64x599x599>
      %a = subview @A[1:, :599] : !A to !part
      axpby {ij to ij}, 1.0, %a, 0.0, %copy : !part to memref<f64x599x599>
      log {ki, k to i}, 0.3, %a, %x, 0.0, %y : !part, !x to !x
      log {ki, k to i}, 0.3, %copy, %x, 0.0, %z : memref<f64x599x599>, !x to !x
    })",
                                           size);
  const bool has_nan = GENERATE(false, true);
  ir::Call call = plain_call(module.functions[0], {}, 1);
  if (has_nan) ir::write_scalar(ir::ScalarType::f64, call.arguments[0].bytes.data(), std::nan(""));
  const Expectation result = interpret(module, module.functions[0], call);
  CHECK(result.after.arguments[1].bytes == result.after.arguments[2].bytes);
  CHECK(std::ranges::equal(result.written[1], result.written[2], [](const auto& thin, const auto& dense) {
    return thin.bound == dense.bound && thin.or_nan == dense.or_nan;
  }));
  CHECK(result.written[1].at(300).or_nan == has_nan);
}

TEST_CASE("a sparse argument takes the memory of its entries") {
  constexpr int size = 100000;
  const ir::Module module = with_band_file(R"(
    pattern @p : 100000x100000 = file "a"
    !A = memref<f64x100000x100000,csc<@p>>
    define @f(%A: !A, %B: !A) { axpby {ij to ij}, 2.0, %A, 0.0, %B : !A to !A })",
                                           size);
  const ir::Call call = plain_call(module.functions[0], {}, 1);
  CHECK(real_at(interpret(module, module.functions[0], call).after, 1, 1234) == 2 * real_at(call, 0, 1234));
}

}  // namespace
}  // namespace tensir::interp
