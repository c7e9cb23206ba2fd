// Chains of constants, slices, turned fibres and what is recomputed.
#include <fmt/format.h>

#include "conformance/random/inject.h"
#include "conformance/random/kernel_batch.h"
#include "ir/testing.h"
#include "lower/test_support.h"
#include "lower/vector/vector_walk.h"
#include "plan/planner.h"

namespace tensir::conformance {
namespace {

using lower::testing::error_of;
using lower::testing::Example;

// Column by column.
template <class Entry>
std::string matrix_of(int rows, int columns, Entry entry) {
  std::vector<double> values(static_cast<std::size_t>(rows) * columns);
  for (int n = 0; n < rows * columns; ++n) values[n] = entry(n % rows, n / rows);
  return fmt::format("memref<f64x{}x{}> = [{}]", rows, columns, fmt::join(values, ", "));
}

Example even_odd(const std::string& layout) {
  const auto split = [](int i, int j) { return j == i % 4 ? 1 : (j == 7 - i % 4 ? (i < 4 ? 1 : -1) : 0); };
  return Example(
      fmt::format(R"(
    constant @split : {0}
    constant @halves : {1}
    constant @join : {2}
    !m = memref<f64x8x9>
    define @f(%U: group<!m,{3}>, %V: group<!m,{3}>) {{
      %u = get_work_item %U
      %v = get_work_item %V
      einsum {{ap, pq, qi, ij to aj}}, 1.0, @join, @halves, @split, %u, 0.0, %v
    }})",
                  matrix_of(8, 8, split),
                  matrix_of(8, 8, [](int i, int j) { return i / 4 == j / 4 ? 1.0 / (3 + i + 9 * j) : 0; }),
                  matrix_of(8, 8, [&](int i, int j) { return split(j, i); }), layout));
}

// So many sums have terms in common that the registers cannot hold them.
Example shared_terms() {
  const auto entry = [](int i, int j) {
    return (7 * i * i + j * j + i * j) % 11 < 7 ? (1 + i * j % 3) * (j % 2 == 0 ? 1 : -2) : 0;
  };
  return Example(fmt::format(R"(
    constant @K : {}
    !m = memref<f64x24x9>
    define @f(%X: group<!m,distance>, %Y: group<!m,distance>, %beta: f64) {{
      %x = get_work_item %X
      %y = get_work_item %Y
      log {{ik, kj to ij}}, 1.0, @K, %x, %beta, %y
    }})",
                             matrix_of(24, 24, entry)));
}

void check_against_interpreter(const Example& example, const std::vector<lower::Kernel>& kernels) {
  KernelBatch batch(compiler_with("-O0 -march=native"));
  for (const lower::Kernel& kernel : kernels) batch.add(kernel, example.function());
  batch.compile();
  runtime::Worker worker;
  for (const interp::Trial& trial :
       interp::make_trials(example.module, example.function(), {}, {.replace_constants = false}).trials) {
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      INFO(trial.name << ", kernel " << i);
      CHECK(run_trial(worker, batch.binary(i), example.function(), trial).message == "");
    }
  }
}

int stores_in(const lower::Kernel& kernel) {
  int stores = 0;
  lower::for_each_op(kernel.body, [&](const lower::Op& op) {
    stores += std::holds_alternative<lower::Store>(op.node) ? 1 : 0;
  });
  return stores;
}

TEST_CASE("the factors of an even-odd split pass a fibre on in registers") {
  const Example example = even_odd("interleaved<8>");
  const lower::Target& target = lower::find_target("avx512");
  const lower::Schedule schedule = plan::default_schedule(example.module, example.function(), target);
  const lower::Kernel kernel = lower::lower(example.module, example.function(), schedule, target);
  INFO(lower::to_text(schedule));
  lower::Schedule apart = schedule;
  std::erase_if(apart.steps,
                [](const lower::Step& step) { return std::holds_alternative<lower::step::Fuse>(step.kind); });
  CHECK(2 * stores_in(kernel) < stores_in(lower::lower(example.module, example.function(), apart, target)));
  CHECK(lower::executed_flops(kernel) < 2 * 8 * 8 * 9);
  check_against_interpreter(example, {kernel});
}

TEST_CASE("the steps at a point share one loop, and store only their results") {
  const Example example(R"(
    define @f(%M: group<memref<f64x64x3>,distance>, %F: group<memref<f64x64x3x3>,distance>) {
      %m = get_work_item %M
      %f = get_work_item %F
      %p = alloca : memref<f64x64>
      einsum {id, id to i}, 0.5, %m, %m, 0.0, %p
      apply {i to i}, %p, %p (%k) { yield 1.0 / (1.0 + %k) }
      apply {ic, id, i to icd}, %m, %m, %p, %f (%a, %b, %c) { yield %a * %b + %c }
    })");
  const lower::Target& target = lower::find_target("avx512");
  const lower::Schedule schedule = plan::default_schedule(example.module, example.function(), target);
  const lower::Kernel kernel = lower::lower(example.module, example.function(), schedule, target);
  INFO(lower::to_text(schedule));
  CHECK(stores_in(kernel) == 9);
  check_against_interpreter(example, {kernel});
}

TEST_CASE("the middle blocks of a call keep a sum in registers, and the trials reach them") {
  const Example example(R"(
    define @f(%s: f64, %X: group<memref<f64>,distance>, %Sum: memref<f64>) {
      %x = get_work_item %X
      %square = alloca : memref<f64>
      product {_, _ to _}, %s, %x, %x, 0.0, %square
      reduce add {_ to _}, %square, %Sum
    })");
  const lower::Target& target = lower::find_target("avx512");
  const lower::Schedule schedule = plan::default_schedule(example.module, example.function(), target);
  lower::Kernel kernel = lower::lower(example.module, example.function(), schedule, target);
  INFO(lower::to_text(schedule));
  REQUIRE(kernel.middle);
  lower::Kernel middle;
  middle.body = kernel.middle->body;
  CHECK(stores_in(middle) == 0);
  check_against_interpreter(example, {kernel});

  kernel.middle->after.pop_back();
  KernelBatch batch(compiler_with("-O0 -march=native"));
  batch.add(kernel, example.function());
  batch.compile();
  runtime::Worker worker;
  const auto finds_fault = [&](const interp::Trial& trial) {
    return !run_trial(worker, batch.binary(0), example.function(), trial).message.empty();
  };
  CHECK(std::ranges::any_of(
      interp::make_trials(example.module, example.function(), {}, {.replace_constants = false}).trials,
      finds_fault));
}

TEST_CASE("every sketch of a chain on plain items is right") {
  const Example example = even_odd("distance");
  const lower::Target& target = lower::find_target("avx2");
  plan::Planner planner(example.module, example.function(), target, 1);
  std::vector<lower::Kernel> kernels;
  std::string texts;
  for (int sketch = 0; sketch < planner.sketches(); ++sketch) {
    const lower::Schedule schedule = planner.schedule({sketch, {}});
    kernels.push_back(lower::lower(example.module, example.function(), schedule, target));
    texts += lower::to_text(schedule);
  }
  CHECK_THAT(texts, Catch::Contains("copy %v result"));
  check_against_interpreter(example, kernels);
}

TEST_CASE("shared sums that are spilled come back, on threads too") {
  const Example example = shared_terms();
  const std::string factored = "vectorize %y j\nregisters %y i=24\nfactor %y 24\n";
  CHECK(example.kernel(factored).workspace_bytes > 0);
  CHECK(example.kernel(factored + "parallel %y j").workspace_bytes == 0);
  check_against_interpreter(example, {example.kernel(factored), example.kernel(factored + "parallel %y j"),
                                      example.kernel("copy %y %X\ncopy %y result\n" + factored)});
}

TEST_CASE("a wrong factor among shared terms is caught") {
  const auto module = std::make_shared<const ir::Module>(shared_terms().module);
  const lower::Target& target = lower::find_target("avx2");
  REQUIRE_THAT(lower::to_text(plan::default_schedule(*module, module->functions[0], target)),
               Catch::Contains("factor"));
  const std::array victims{Victim{module, module->functions.data(), {}, 1, 2}};
  const auto faults = inject(victims, target, compiler_with("-O0 -march=native"));
  const auto is_caught_factor = [](const InjectedFault& fault) {
    return fault.kind == FaultKind::wrong_factor && fault.is_detectable && fault.is_caught;
  };
  CHECK(std::ranges::count_if(faults[0], is_caught_factor) == 2);
}

TEST_CASE("a producer is recomputed only from inputs that have not changed") {
  const Example example(R"(
    !m = memref<f64x4x6>
    define @f(%X: !m, %M: memref<f64x4x4>, %Y: !m, %Z: !m) {
      %t = alloca : !m
      product {ij, ij to ij}, 1.0, %X, %X, 0.0, %t
      log {ik, kj to ij}, 1.0, %M, %t, 0.0, %Y
      log {ki, kj to ij}, 1.0, %M, %t, 0.0, %X
      axpby {ij to ij}, 2.0, %t, 1.0, %Z
    })");
  check_against_interpreter(example, {example.kernel("recompute %t for %Y\nfuse %Y/%t into %Y at j"),
                                      example.kernel("recompute %t for %X\nfuse %X/%t into %X at j")});
  const auto refusal = [&](const char* steps) { return error_of([&] { (void)example.kernel(steps); }); };
  CHECK_THAT(refusal("recompute %t for %Z"), Catch::Contains("%X changes between %t and %Z"));
  CHECK_THAT(refusal("recompute %Y for %Z"), Catch::Contains("does not fill a whole temporary"));
  CHECK_THAT(refusal("copy %Y result\ncopy %Y result"), Catch::Contains("copied already"));
}

}  // namespace
}  // namespace tensir::conformance
