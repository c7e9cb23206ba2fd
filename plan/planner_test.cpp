// The planner's steps are legal, and its work follows the length of the function.
#include <fmt/format.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "ir/testing.h"
#include "lower/lower_for_device.h"
#include "lower/test_support.h"
#include "plan/device/planner.h"

// Allocations are a measure of work that is the same in every run.
std::atomic<std::int64_t> allocated_bytes = 0;

[[gnu::noinline]] void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  allocated_bytes += static_cast<std::int64_t>(bytes);
  return std::malloc(bytes);
}
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

namespace tensir::lower::testing {
namespace {

// In the line, {0} is its number and {1} the next.
double bytes_to_plan_and_lower(const std::string& line, int count) {
  std::string text = fmt::format(
      "!m = memref<f64x2x2>\n!all = memref<f64x2x2x{}>\n"
      "define @f(%A: !m, %t0: !m, %C: !m, %all: !all) {{\n",
      count);
  for (int i = 0; i < count; ++i) text += fmt::format(fmt::runtime(line), i, i + 1) + "\n";
  const Example example(text + fmt::format("axpby {{ij to ij}}, 1.0, %t{}, 1.0, %C : !m to !m }}",
                                           line.find("{1}") == std::string::npos ? 0 : count));
  const Target& target = find_target("avx2");
  const std::int64_t before = allocated_bytes;
  const Schedule schedule = plan::with_device_part(
      plan::default_schedule(example.module, example.function(), target), example.module, example.function());
  lower(example.module, example.function(), schedule, target);
  lower_for_device(example.module, example.function(), schedule);
  return static_cast<double>(allocated_bytes - before);
}

TEST_CASE("three times the instructions take about three times the work") {
  const std::string line =
      GENERATE("%t{1} = alloca : !m  log {{ik, kj to ij}}, 1.0, %t{0}, %A, 0.0, %t{1} : !m, !m to !m",
               "log {{ik, kj to ij}}, 1.0, %t0, %A, 1.0, %C : !m, !m to !m",
               "%c{0} = subview %all[:, :, {0}] : !all to !m  log {{ik, kj to ij}}, 1.0, %t0, %A, 0.0, %c{0} "
               ": !m, !m to !m");
  INFO(line);
  CHECK(bytes_to_plan_and_lower(line, 1200) < 4 * bytes_to_plan_and_lower(line, 400));
}

TEST_CASE("a constant may be both the matrix and the operand of a product") {
  const Example example(R"(constant @k : memref<f32x2x3> = [2, 0, 2, -3, 0, 1]
    define @f(%Y: group<memref<f32x2x3>,distance>, %N: group<memref<i32x2>,distance>) {
      %y = get_work_item %Y
      %n = get_work_item %N
      %i = load %n[0]
      %j = load %n[1]
      %row = subview @k[%i,:]
      %column = subview @k[:,%j]
      log {a, b to ab}, 0.5, %column, %row, 1, %y
    })");
  const Target& target = find_target("avx512");
  plan::Planner planner(example.module, example.function(), target, plan::default_items);
  for (int sketch = 0; sketch < planner.sketches(); ++sketch)
    CHECK(executed_flops(lower(example.module, example.function(), planner.schedule({sketch, {}}), target)) >
          0);
}

TEST_CASE("no plan for a large product cuts a sum whose result is narrower") {
  const Example example(R"(!A = memref<f32x500x1000>  !B = memref<f64x500x33>  !C = memref<f32x33x1000>
    define @f(%A: !A, %B: !B, %C: !C) { log {jk, ji to ik}, 1.0, %A, %B, 0.0, %C : !A, !B to !C })");
  plan::Planner planner(example.module, example.function(), find_target(GENERATE("avx2", "avx512", "neon")),
                        1);
  const std::vector<plan::Knob> knobs = planner.knobs(0);
  REQUIRE(knobs.back().choices > 3);
  for (plan::Plan plan{0, std::vector<int>(knobs.size())}; plan.choices.back() < knobs.back().choices;
       ++plan.choices.back())
    CHECK(to_text(planner.schedule(plan)).find("\ninterchange %C ") != std::string::npos);
}

}  // namespace
}  // namespace tensir::lower::testing
