// The trials and the judge together, against kernels written by hand.
#include <algorithm>
#include <cmath>
#include <functional>

#include "interp/test_support.h"
#include "ir/testing.h"

using namespace tensir;
using namespace tensir::interp::testing;

namespace {

const std::string scaling = R"(
  !in = group<memref<f32x3>,interleaved<4>>
  !out = group<memref<f32x3,strided<2>>,distance<6>>
  define @f(%A: !in, %beta: f32, %B: !out) {
    %a = get_work_item %A : !in
    %b = get_work_item %B : !out
    axpby {i to i}, 2.0, %a, %beta, %b : memref<f32x3> to memref<f32x3,strided<2>>
  })";

enum class Slip { none, reads_result, whole_block, touches_padding, does_nothing };

void scale(ir::Call& call, Slip slip) {
  const float beta = *data<float>(call, 1);
  const std::int64_t first = slip == Slip::whole_block ? call.first / 4 * 4 : call.first;
  for (std::int64_t item = first; item < call.first + call.count && slip != Slip::does_nothing; ++item) {
    for (std::int64_t i = 0; i < 3; ++i) {
      float* b = data<float>(call, 2) + 6 * item + 2 * i;
      *b = 2 * data<float>(call, 0)[item / 4 * 12 + 4 * i + item % 4] +
           (beta == 0 && slip != Slip::reads_result ? 0 : beta * *b);
      if (slip == Slip::touches_padding) b[1] += beta;
    }
  }
}

std::string first_failure(Slip slip) {
  const ir::Module module = module_from(scaling);
  for (interp::Trial& trial : interp::make_trials(module, module.functions[0]).trials) {
    scale(trial.call, slip);
    const interp::Verdict verdict = interp::judge(module.functions[0], trial.expectation, trial.call);
    if (!verdict.passed()) return trial.name + ": " + verdict.message;
  }
  return "";
}

}  // namespace

TEST_CASE("the trials pass a right kernel and name the offence of a wrong one") {
  CHECK(first_failure(Slip::none).empty());
  CHECK(first_failure(Slip::does_nothing).starts_with("random data: %B, item 3, entry [0]: got "));
  CHECK(
      first_failure(Slip::reads_result).starts_with("beta of zero: %B, item 3, entry [0]: got nan, wanted"));
  CHECK(first_failure(Slip::whole_block)
            .starts_with("random data: %B, item 0, entry [0]: must stay unchanged"));
  CHECK(first_failure(Slip::touches_padding)
            .starts_with("random data: %B, item 3, offset 1, which is no entry"));
}

TEST_CASE("a term too small for the bound shows on the integer module") {
  const ir::Module module = module_from(R"(
    constant @K : memref<f32x3> = [0.7, 1e-9, 0.0]
    define @f(%x: memref<f32x3>, %R: memref<f32>) {
      log {k, k to _}, 0.3, @K, %x, 0.0, %R : memref<f32x3>, memref<f32x3> to memref<f32>
    })");
  interp::Trials trials = interp::make_trials(module, module.functions[0]);
  REQUIRE(trials.integer_module);
  const ir::Tensor replaced = trials.integer_module->constants[0].data.dense();
  CHECK(std::get<double>(ir::entry(replaced, 2)) == 0);
  interp::Trial& exact = trials.trials.back();
  REQUIRE(exact.on_integer_module);
  CHECK(exact.expectation.written[1].at(0).bound == 0);
  const auto term = [&](int k) {
    return 2 * static_cast<float>(std::get<double>(ir::entry(replaced, k))) * data<float>(exact.call, 0)[k];
  };
  *data<float>(exact.call, 1) = term(0);
  CHECK_FALSE(interp::judge(module.functions[0], exact.expectation, exact.call).passed());
  *data<float>(exact.call, 1) += term(1);
  CHECK(interp::judge(module.functions[0], exact.expectation, exact.call).passed());

  CHECK_FALSE(
      interp::make_trials(module, module.functions[0], {}, {.replace_constants = false}).integer_module);
}

TEST_CASE("a long chain in f32 gets data that is sparse enough to be exact") {
  const ir::Module module = module_from(R"(
    !m = memref<f32x24x24>
    define @f(%A: !m, %X: !m) {
      %t = alloca : !m
      for i32 %n = 0 to 4 {
        log {ik, kj to ij}, 1.0, %A, %X, 0.0, %t : !m, !m to !m
        log {ik, kj to ij}, 1.0, %A, %t, 0.0, %X : !m, !m to !m
      }
    })");
  std::vector<interp::Trial> trials = interp::make_trials(module, module.functions[0]).trials;
  const auto sparse = std::ranges::find(trials, std::string("sparse small integers"), &interp::Trial::name);
  REQUIRE(sparse != trials.end());
  CHECK(std::ranges::count(sparse->expectation.written[1], 0.0, &interp::WrittenEntry::bound) > 560);
  const float* result = data<float>(sparse->expectation.after, 1);
  CHECK(std::count(result, result + 576, 0.0F) < 288);
}

TEST_CASE("the trials reach a region that random data does not") {
  const ir::Module module = module_from(R"(
    define @f(%flag: i32, %x: f64, %R: memref<f64>) {
      %off = cmp eq %flag, 0 : i32
      %one = cmp eq %x, 1.0 : f64
      %both = and %off, %one
      if %both { axpby {_ to _}, 2.0, %R, 0.0, %R : memref<f64> to memref<f64> }
    })");
  const interp::Trials trials = interp::make_trials(module, module.functions[0]);
  CHECK(std::ranges::any_of(
      trials.trials, [](const interp::Trial& trial) { return !trial.expectation.written[2].empty(); }));
}

TEST_CASE("integers that index must be given, and size the groups that they reach") {
  const ir::Module module = module_from(R"(
    !g = group<memref<f64>,pointers>
    define @f(%count: i32, %N: memref<i32x2>, %A: !g, %B: !g) {
      %copy = alloca : memref<i32x2>
      axpby {i to i}, 1, %N, 0, %copy : memref<i32x2> to memref<i32x2>
      %n = load %copy[1] : memref<i32x2>
      %a = get_work_item %A at i32 %n : !g
      %b = get_work_item %B : !g
      %alpha = cast %count : i32 to f64
      axpby {_ to _}, %alpha, %a, 0.0, %b : memref<f64> to memref<f64>
    })");
  const ir::Function& function = module.functions[0];
  CHECK_THROWS_AS(interp::plain_call(function, {}, 2), ir::Error);
  CHECK_THROWS_AS(interp::plain_call(function, {{"N", tensor({2}, {0, 9})}, {"Z", tensor({}, {1})}}, 2),
                  ir::Error);
  ir::Call call = interp::plain_call(function, {{"N", tensor({2}, {0, 99})}, {"B", tensor({2}, {5, 6})}}, 3);
  CHECK(call.arguments[2].items == 100);
  CHECK(data<double>(call, 3)[2] == 5);
  CHECK(interp::given_items(function, {{"A", tensor({7}, {})}, {"B", tensor({2}, {})}}) == 2);
}
