// Vectors along a mode: operands that lie across them, and large sparse factors.
#include <fmt/format.h>

#include <random>

#include "conformance/random/kernel_batch.h"
#include "ir/testing.h"
#include "lower/test_support.h"
#include "lower/vector/vector_walk.h"
#include "plan/planner.h"

namespace tensir::conformance {
namespace {

using lower::testing::Example;

const lower::Target& widest_target() { return lower::find_target("avx512"); }

lower::Schedule default_of(const Example& example) {
  return plan::default_schedule(example.module, example.function(), widest_target());
}

std::string steps_of(const lower::Schedule& schedule) {
  std::string text;
  for (const lower::Step& step : schedule.steps) text += lower::to_text(step) + "\n";
  return text;
}

lower::Kernel widest_kernel(const Example& example, lower::Schedule schedule) {
  schedule.vector_bytes = widest_target().vector_bytes;
  return lower::lower(example.module, example.function(), schedule, widest_target());
}

int scattered_accesses(const lower::Kernel& kernel) {
  int count = 0;
  lower::for_each_op(kernel.body, [&](const lower::Op& op) {
    std::visit(
        [&](const auto& node) {
          if constexpr (requires { node.lanes; }) count += node.lanes.kind == lower::Lanes::Kind::scattered;
        },
        op.node);
  });
  return count;
}

void check_against_interpreter(const std::vector<Example>& examples,
                               const std::vector<lower::Kernel>& kernels) {
  KernelBatch batch(compiler_with("-O0 -march=native"));
  for (std::size_t i = 0; i < examples.size(); ++i) batch.add(kernels[i], examples[i].function());
  batch.compile();
  runtime::Worker worker;
  for (std::size_t i = 0; i < examples.size(); ++i) {
    const ir::Function& function = examples[i].function();
    for (const interp::Trial& trial :
         interp::make_trials(examples[i].module, function, {}, {.replace_constants = false}).trials) {
      INFO("example " << i << ", " << trial.name);
      CHECK(run_trial(worker, batch.binary(i), function, trial).message == "");
    }
  }
}

TEST_CASE("a short mode between the lanes is moved in whole vectors") {
  std::vector<Example> examples;
  std::vector<lower::Kernel> kernels;
  for (const char* type : {"f32", "f64"}) {
    for (const auto& [components, points] : {std::pair(2, 16), {3, 19}, {3, 7}, {4, 37}}) {
      const Example& example = examples.emplace_back(fmt::format(R"(
        !x = memref<{0}x{1}x{2}>
        define @f(%x: !x, %w: memref<{0}x{2}>, %y: !x) {{ product {{iq, q to iq}}, 1.0, %x, %w, 2.0, %y }})",
                                                                 type, components, points));
      const std::string steps = fmt::format("registers %y i={} q=16\nvectorize %y q", components);
      lower::Schedule schedule = example.schedule(steps);
      CHECK(scattered_accesses(kernels.emplace_back(widest_kernel(example, schedule))) == 0);
    }
  }
  check_against_interpreter(examples, kernels);
}

TEST_CASE("a chain of nests runs along its long mode, wherever that lies") {
  const Example example(R"(
    !x = memref<f64x3x57>
    !t = memref<f64x3x3x57>
    define @f(%n: !x, %u: !x, %w: memref<f64x57>, %y: !x) {
      %t = alloca : !t
      product {iq, jq to ijq}, 1.0, %n, %u, 0.0, %t
      product {jq, iq to ijq}, 1.0, %n, %u, 1.0, %t
      %s = alloca : !x
      log {ijq, jq to iq}, 1.0, %t, %n, 0.0, %s
      product {iq, q to iq}, 1.0, %s, %w, 0.0, %y
    })");
  const lower::Schedule schedule = default_of(example);
  for (const char* nest : {"%t", "%s", "%y"})
    CHECK_THAT(steps_of(schedule), Catch::Contains(fmt::format("vectorize {} q\n", nest)));
  check_against_interpreter({example}, {widest_kernel(example, schedule)});
}

TEST_CASE("a transposed matrix times a vector is summed in the lanes") {
  const Example example(R"(
    define @f(%A: memref<f64x57x35>, %x: memref<f64x57>, %y: memref<f64x35>) {
      log {qk, q to k}, 2.0, %A, %x, 1.0, %y
    })");
  const lower::Schedule schedule = default_of(example);
  CHECK_THAT(steps_of(schedule),
             Catch::Contains("share %y q 8") && Catch::Contains("vectorize %y/parts part"));
  check_against_interpreter({example}, {widest_kernel(example, schedule)});
}

// Rows of 1 to 20 entries, or from 0 on. Too many to write out, beside 16 columns.
std::string ragged_pattern(int size, bool has_empty_rows) {
  std::minstd_rand random;
  std::vector<std::string> entries;
  for (int row = 0; row < size; ++row) {
    const auto first = static_cast<int>(random() % size);
    for (int n = 0; n < row % 20 + (has_empty_rows ? 0 : 1); ++n)
      entries.push_back(fmt::format("({},{})", row, (first + 7 * n) % size));
  }
  return fmt::format("pattern @p : {0}x{0} = [{1}]\n", size, fmt::join(entries, ", "));
}

TEST_CASE("a large sparse operand is summed row by row in registers") {
  std::vector<Example> examples;
  std::vector<lower::Kernel> kernels;
  const auto add = [&](bool has_empty_rows, const char* result, const char* product) {
    const Example& example =
        examples.emplace_back(ragged_pattern(520, has_empty_rows) + fmt::format(R"(
      define @f(%A: memref<f64x520x520,csc<@p>>, %B: memref<f64x3x520>, %beta: f64, %C: memref<{}x3x520>) {{
        log {}, %C
      }})",
                                                                                result, product));
    const lower::Schedule schedule = default_of(example);
    CHECK_THAT(steps_of(schedule), Catch::StartsWith("compress %A"));
    kernels.push_back(widest_kernel(example, schedule));
    return lower::loops_text(example.module, example.function(), schedule, SIZE_MAX);
  };
  const std::string full = add(false, "f64", "{ik, jk to ji}, 1.0, %A, %B, 0.0");
  CHECK_THAT(full, Catch::Contains("%C/8") && Catch::Contains("%C/more") && !Catch::Contains("%C/start"));
  CHECK_THAT(add(true, "f64", "{ik, jk to ji}, -2.0, %A, %B, %beta"), Catch::Contains("%C/start"));
  CHECK_THAT(add(false, "f32", "{ik, jk to ji}, 1.0, %A, %B, 3.0"), Catch::Contains("%C/finish"));
  add(false, "f64", "{jk, ki to ji}, 1.0, %B, %A, %beta");
  // A schedule without the step has the nests that go entry by entry.
  examples.push_back(examples[0]);
  kernels.push_back(examples[0].kernel("vectorize %C/start j\nvectorize %C j"));
  check_against_interpreter(examples, kernels);
}

TEST_CASE("a function without items prefetches a tensor between its products") {
  const Example example(R"(
    !m = memref<f64x16x16>
    define @f(%A: !m, %B: !m, %C: !m, %next: memref<f64x128>, %alpha: f64) {
      log {ik, kj to ij}, %alpha, %A, %B, 0.0, %C
    })");
  const lower::Kernel kernel = example.kernel("vectorize %C i\nregisters %C i=16\nprefetch %next");
  int prefetches = 0;
  lower::for_each_op(kernel.body, [&](const lower::Op& op) {
    prefetches += std::holds_alternative<lower::Prefetch>(op.node) ? 1 : 0;
  });
  // The loop over the columns takes the 16 lines, a part in each trip.
  CHECK(prefetches > 0);
  CHECK(prefetches <= 4);
  check_against_interpreter({example}, {kernel});
  CHECK_THAT(lower::testing::error_of([&] { (void)example.kernel("prefetch %alpha"); }),
             Catch::Contains("neither a group nor a tensor"));
  CHECK_THAT(lower::testing::error_of([&] { (void)example.kernel("prefetch %next ahead 2"); }),
             Catch::Contains("need items"));
}

}  // namespace
}  // namespace tensir::conformance
