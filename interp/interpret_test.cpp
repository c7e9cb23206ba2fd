// The bounds. conformance/cases has the meaning of each instruction.
#include <algorithm>
#include <cmath>
#include <limits>

#include "interp/random.h"
#include "interp/test_support.h"
#include "ir/test_support.h"
#include "ir/testing.h"

using namespace tensir;
using namespace tensir::interp::testing;

namespace {

constexpr double inf = std::numeric_limits<double>::infinity();
const double nan_value = std::nan("");

std::string scalar_program(const std::string& body, const std::string& result = "f64") {
  return "define @f(%x: f64, %y: f64, %R: memref<" + result + ">) {\n" + body +
         "\n apply {to _}, %R : to memref<" + result + "> () { yield %r } }";
}

Run run_scalar(const std::string& body, double x, double y) {
  return {scalar_program(body), {{"x", tensor({}, {x})}, {"y", tensor({}, {y})}}};
}

// 0.1 * 10 is 1 when rounded, and more than 1 inside a fused multiply-add.
const std::string near_one = "%p = mul %x, %y : f64\n";

std::string error_of(const std::string& text, const interp::Given& given, std::int64_t items) {
  return ir::testing::error_of([&] { const Run run(text, given, items); });
}

}  // namespace

TEST_CASE("the bound covers every order, and not a dropped term") {
  const std::string program = R"(
    define @f(%A: memref<f32x40>, %B: memref<f32x40>, %C: memref<f32x40>, %alpha: f32, %R: memref<f32>) {
      log {k, k to _}, %alpha, %A, %B, 1.0, %R : memref<f32x40>, memref<f32x40> to memref<f32>
      sum {k to _}, 1.0, %C, 1.0, %R : memref<f32x40> to memref<f32>
    })";
  interp::Random random(1);
  for (std::uint64_t seed = 1; seed <= 50; ++seed) {
    Run run(program, {}, 1, seed);
    const float alpha = *data<float>(run.call, 3);
    std::vector<float> terms{*data<float>(run.call, 4)};
    for (int k = 0; k < 40; ++k) {
      terms.push_back(alpha * data<float>(run.call, 0)[k] * data<float>(run.call, 1)[k]);
      terms.push_back(data<float>(run.call, 2)[k]);
    }
    for (int order = 0; order < 10; ++order) {
      random.shuffle(terms);
      if (order == 0) std::ranges::sort(terms);
      float sum = 0;
      for (const float term : terms) sum += term;
      CHECK(run.allows(sum));
      CHECK_FALSE(run.allows(sum - terms[order]));
    }
  }
}

TEST_CASE("a chain may be regrouped, even where its first step cancels exactly") {
  const Run run(R"(
    define @f(%a: memref<f64>, %B: memref<f64x2>, %x: memref<f64x2>, %R: memref<f64>) {
      %t = alloca : memref<f64>
      log {k, k to _}, 1.0, %B, %x, 0.0, %t : memref<f64x2>, memref<f64x2> to memref<f64>
      product {_, _ to _}, 1.0, %a, %t, 0.0, %R : memref<f64>, memref<f64> to memref<f64>
    })",
                {{"a", tensor({}, {0.1})}, {"B", tensor({2}, {3, 5})}, {"x", tensor({2}, {5, -3})}});
  const double regrouped = std::fma(0.1 * 3, 5, -(0.1 * 5) * 3);
  REQUIRE(regrouped != 0);
  CHECK(run.allows(regrouped));
  CHECK_FALSE(run.allows(1e-13));
}

TEST_CASE("small integers are exact until a partial sum outgrows the type") {
  const std::string program = R"(define @f(%A: memref<f32x3>, %R: memref<f32>) {
    sum {k to _}, 1.0, %A, 0.0, %R : memref<f32x3> to memref<f32> })";
  CHECK(Run(program, {{"A", tensor({3}, {4e6, 1, -4e6})}}).bound() == 0);
  CHECK(Run(program, {{"A", tensor({3}, {0x1p24, 1, -0x1p24})}}).allows(0.0F));
}

TEST_CASE("alpha may underflow with one factor before it meets the other") {
  const Run run(R"(define @f(%A: memref<f32>, %B: memref<f32>, %R: memref<f32>) {
    product {_, _ to _}, 0x1p-100, %A, %B, 0.0, %R : memref<f32>, memref<f32> to memref<f32> })",
                {{"A", tensor({}, {0x1p-100})}, {"B", tensor({}, {0x1p100})}});
  CHECK(run.allows(0x1p-100F));
  CHECK(run.allows(0.0F));
  CHECK_FALSE(run.allows(1e-10F));
}

TEST_CASE("only a structural zero may hide a NaN") {
  const std::string update = " %x, 0.0, %R : memref<f64x2>, memref<f64x2> to memref<f64> }";
  const ir::Tensor x = tensor({2}, {nan_value, 3});
  const Run constant(
      "constant @K : memref<f64x2> = [0.0, 2.0]\n"
      "define @f(%x: memref<f64x2>, %R: memref<f64>) { log {k, k to _}, 1.0, @K," +
          update,
      {{"x", x}});
  CHECK(constant.allows(6.0));
  CHECK(constant.allows(nan_value));
  CHECK_FALSE(constant.allows(7.0));
  CHECK_FALSE(constant.allows(inf));
  const Run given(
      "define @f(%K: memref<f64x2>, %x: memref<f64x2>, %R: memref<f64>) { log {k, k to _}, 1.0, %K," + update,
      {{"K", tensor({2}, {0, 2})}, {"x", x}});
  CHECK(given.allows(nan_value));
  CHECK_FALSE(given.allows(6.0));
}

TEST_CASE("a structural zero stays one after it has met a NaN") {
  const Run run(R"(
    constant @Z : memref<f64> = [0.0]
    define @f(%alpha: f64, %x: memref<f64>, %R: memref<f64>) {
      %t = alloca : memref<f64>
      product {_, _ to _}, %alpha, @Z, %x, 0.0, %t : memref<f64>, memref<f64> to memref<f64>
      product {_, _ to _}, 1.0, %t, %x, 0.0, %R : memref<f64>, memref<f64> to memref<f64>
    })",
                {{"x", tensor({}, {nan_value})}});
  CHECK(run.allows(0.0));
  CHECK(run.allows(nan_value));
  CHECK_FALSE(run.allows(1.0));
}

TEST_CASE("a copy keeps the sign of zero, and a computed zero need not") {
  const auto program = [](const std::string& alpha) {
    return "define @f(%A: memref<f64>, %R: memref<f64>) { axpby {_ to _}, " + alpha +
           ", %A, 0.0, %R : memref<f64> to memref<f64> }";
  };
  const interp::Given given{{"A", tensor({}, {-0.0})}};
  CHECK(Run(program("1.0"), given).allows(-0.0));
  CHECK_FALSE(Run(program("1.0"), given).allows(0.0));
  CHECK(Run(program("2.0"), given).allows(0.0));
  CHECK(Run(program("2.0"), given).allows(-0.0));
  const Run reciprocal = run_scalar("%z = sub %x, %y : f64\n %r = div 1.0, %z : f64", 2, 2);
  CHECK(reciprocal.allows(-inf));
  CHECK_FALSE(reciprocal.allows(1.0));
}

TEST_CASE("a math function has a few ulps, and carries its operand's bound") {
  const Run exp = run_scalar("%r = exp %x : f64", 1, 0);
  CHECK(exp.allows(std::exp(1.0) + 4 * 0x1p-51));
  CHECK_FALSE(exp.allows(std::exp(1.0) + 16 * 0x1p-51));
  const Run sine = run_scalar(near_one + "%r = sin %p : f64", 1e10 / 3, 7);
  CHECK(sine.allows(static_cast<double>(std::sin(static_cast<long double>(1e10 / 3) * 7))));
  CHECK(sine.bound() < 1e-4);
  CHECK(run_scalar("%r = div %x, %y : f64", 6, 4).bound() == 0);
  CHECK(run_scalar(near_one + "%d = sub %p, 1.0 : f64\n %r = div 1.0, %d : f64", 0.1, 10).bound() == inf);
}

TEST_CASE("a step that is too close to call may go either way") {
  const std::string choose = near_one + "%c = cmp gt %p, 1.0 : f64\n %r = select %c, 5.0, 7.0 : f64";
  CHECK(run_scalar(choose, 0.1, 10).allows(5.0));
  CHECK(run_scalar(choose, 0.1, 10).allows(7.0));
  CHECK_FALSE(run_scalar(choose, 0.1, 10).allows(10.0));
  CHECK_FALSE(run_scalar(choose, 0.5, 2).allows(5.0));
  CHECK_FALSE(run_scalar(choose, 0.1, 11).allows(7.0));
  CHECK(run_scalar(near_one + "%r = ceil %p : f64", 0.1, 10).allows(2.0));
  CHECK(run_scalar(near_one + "%r = ceil %p : f64", 0.1, 11).bound() == 0);
  CHECK(run_scalar(near_one + "%r = rem %p, 0.5 : f64", 0.1, 10).allows(0.4999));
}

TEST_CASE("an if that is too close to call may run either region") {
  const Run run(R"(define @f(%x: f64, %y: f64, %R: memref<f64>) {)" + near_one + R"(
    %c = cmp gt %p, 1.0 : f64
    if %c { axpby {_ to _}, 2.0, %R, 0.0, %R : memref<f64> to memref<f64> } })",
                {{"x", tensor({}, {0.1})}, {"y", tensor({}, {10})}, {"R", tensor({}, {3})}});
  CHECK(run.allows(3.0));
  CHECK(run.allows(6.0));
  CHECK_FALSE(run.allows(7.0));
}

TEST_CASE("a structural zero stays one past an if that is too close to call") {
  const Run run(R"(constant @Z : memref<f64> = [0.0]
    define @f(%x: f64, %y: f64, %N: memref<f64>, %R: memref<f64>) {)" +
                    near_one + R"(
    %t = alloca : memref<f64>
    axpby {_ to _}, %x, @Z, 0.0, %t : memref<f64> to memref<f64>
    %c = cmp gt %p, 1.0 : f64
    if %c {}
    product {_, _ to _}, 1.0, %t, %N, 0.0, %R : memref<f64>, memref<f64> to memref<f64> })",
                {{"x", tensor({}, {0.1})}, {"y", tensor({}, {10})}, {"N", tensor({}, {nan_value})}});
  CHECK(run.allows(0.0));
  CHECK(run.allows(nan_value));
  CHECK_FALSE(run.allows(1.0));
}

TEST_CASE("an index that is too close to call leaves the item undecided") {
  const Run run(R"(define @f(%x: f64, %y: f64, %R: memref<f64x2>) {)" + near_one + R"(
    %i = cast %p : f64 to i32
    %v = subview %R[i32 %i] : memref<f64x2> to memref<f64>
    axpby {_ to _}, 2.0, %v, 0.0, %v : memref<f64> to memref<f64> })",
                {{"x", tensor({}, {0.1})}, {"y", tensor({}, {10})}});
  CHECK(run.judge(run.call).undecided == 2);
}

TEST_CASE("an overflow is an infinity") {
  const Run run(scalar_program("%r = cast %x : f64 to f32", "f32"), {{"x", tensor({}, {-1e300})}});
  CHECK(run.allows(static_cast<float>(-inf)));
  CHECK_FALSE(run.allows(static_cast<float>(inf)));
  CHECK_FALSE(run.allows(-3e38F));
}

TEST_CASE("the first NaN is the one that is made, not one that is passed on") {
  const Run run = run_scalar("%a = add %x, 1.0 : f64\n%b = sqrt %y : f64\n%r = log %y : f64", nan_value, -1);
  REQUIRE(run.expectation.first_nan);
  CHECK(ir::place_of(*run.module.source, run.expectation.first_nan->span) == "test.tir:3:1");
  CHECK_FALSE(run_scalar("%r = add %x, 1.0 : f64", nan_value, 0).expectation.first_nan);
}

TEST_CASE("a fault names its place, its work item and its rule") {
  const std::string message =
      error_of(R"(define @f(%I: group<memref<i32>,interleaved<2>>, %A: memref<f64x3>) {
    %m = get_work_item %I : group<memref<i32>,interleaved<2>>
    %i = load %m[] : memref<i32>
    %x = load %A[i32 %i] : memref<f64x3> })",
               {{"I", tensor({4}, {0, 2, 3, 1})}}, 4);
  CHECK(
      message.starts_with("test.tir:4:5: error: the index 3 is out of range: it must lie from 0 to 2, in "
                          "work item 2 [fault.index]"));
}

TEST_CASE("an overflow may be missed where the result is wider") {
  const Run run(R"(define @f(%A: memref<f64>, %R: memref<f64>) {
    axpby {_ to _}, 1.0, %A, 0.0, %R : memref<f64> to memref<f64> in f32 })",
                {{"A", tensor({}, {1e300})}});
  CHECK(run.allows(inf));
  CHECK(run.allows(1e300));
}
