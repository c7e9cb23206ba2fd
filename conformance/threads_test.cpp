// The entry of an emitted kernel that takes threads.
#include "runtime/threads.h"

#include <dlfcn.h>

#include <algorithm>

#include "backends/cpu.h"
#include "interp/test_support.h"
#include "ir/testing.h"
#include "lower/loops/queries.h"
#include "lower/lower.h"
#include "lower/steps/parallel_loops.h"
#include "lower/steps/refusal.h"
#include "plan/planner.h"
#include "runtime/batch.h"

namespace tensir::conformance {
namespace {

const ir::Module& program() {
  static const ir::Module module = interp::testing::module_from(R"(
!a = memref<f64x150x70>
!b = memref<f64x70x90>
!c = memref<f64x150x90>
define @product(%A: !a, %B: !b, %C: !c) {
  p: log {ik, kj to ij}, 0.7, %A, %B, 1.0, %C : !a, !b to !c
}
define @chain(%A: group<!a,pointers>, %B: !b, %C: group<!c,distance<13500>>) {
  %a = get_work_item %A : group<!a,pointers>
  %c = get_work_item %C : group<!c,distance<13500>>
  %t = alloca : !c
  p: log {ik, kj to ij}, 1.0, %a, %B, 0.0, %t : !a, !b to !c
  q: product {ij, ij to ij}, 1.0, %t, %t, 1.0, %c : !c, !c to !c
}
!m = memref<f32x5x6>
define @lanes(%X: group<!m,interleaved<8>>, %M: memref<f32x5x5>, %Y: group<!m,interleaved<8>>) {
  %x = get_work_item %X : group<!m,interleaved<8>>
  %y = get_work_item %Y : group<!m,interleaved<8>>
  %t = alloca : !m
  log {ik, kj to ij}, 1.0, %M, %x, 0.0, %t : memref<f32x5x5>, !m to !m
  log {ki, kj to ij}, 1.0, %M, %t, 1.0, %y : memref<f32x5x5>, !m to !m
})");
  return module;
}

namespace step = lower::step;

lower::Kernel lowered(const std::string& name, const std::vector<lower::Step>& steps) {
  const ir::Function& function = ir::find_function(program(), name);
  const lower::Target& target = lower::host_target();
  lower::Schedule schedule = plan::default_schedule(program(), function, target);
  if (!steps.empty()) schedule.steps = steps;
  return lower::lower(program(), function, schedule, target);
}

// A shared packed copy and one for each thread, in a sum that is cut in two, with a partial last tile.
lower::Kernel blocked_product() {
  return lowered("product",
                 {step::Vectorize{"p", "i"}, step::Tile{"p", "i", 16}, step::Tile{"p", "k", 35},
                  step::Interchange{"p", {"k35", "i16", "j", "i", "k"}}, step::Pack{"p", "%B", "k35"},
                  step::Pack{"p", "%A", "i16"}, step::Parallel{"p", "i16"}, step::Parallel{"p", "j"}});
}

runtime::Binary built(const lower::Kernel& kernel) {
  return runtime::build("#pragma GCC visibility push(default)\n" + backends::emit_cpu(kernel).source,
                        ir::find_function(program(), kernel.name));
}

void require_same_bits(const lower::Kernel& kernel, std::int64_t first, std::int64_t count) {
  const ir::Function& function = ir::find_function(program(), kernel.name);
  ir::Call before = interp::plain_call(function, {}, first + count + 1);
  before.first = first;
  before.count = count;
  runtime::Binary binary = built(kernel);
  ir::Call alone = before;
  runtime::launch(binary, function, alone);
  CHECK(interp::judge(function, interp::interpret(program(), function, before), alone).message.empty());
  for (const int threads : {2, 3, 7}) {
    INFO(kernel.name << " on " << count << " items and " << threads << " threads");
    binary.threads = threads;
    ir::Call shared = before;
    runtime::launch(binary, function, shared);
    const bool is_same = shared.arguments.back().bytes == alone.arguments.back().bytes;
    CHECK(is_same);
  }
}

TEST_CASE("a result does not depend on the number of threads") {
  require_same_bits(blocked_product(), 0, 1);
  const lower::Kernel chain =
      lowered("chain", {step::Vectorize{"p", "i"}, step::Fuse{"p", "q", "j"}, step::Parallel{"q", "j"}});
  CHECK(chain.own_bytes > 0);
  for (const std::int64_t count : {0, 1, 4}) require_same_bits(chain, 1, count);
  for (const std::int64_t count : {0, 2, 14, 1000}) require_same_bits(lowered("lanes", {}), 3, count);
}

TEST_CASE("a caller's parallel-for may run the tasks in any order, each in memory of its own") {
  const lower::Kernel kernel = blocked_product();
  const ir::Function& function = program().functions[0];
  const runtime::Binary binary = built(kernel);
  void* library = dlopen(binary.library.c_str(), RTLD_NOW);
  REQUIRE(library != nullptr);
  const auto bytes_for =
      reinterpret_cast<std::size_t (*)(int)>(dlsym(library, "tensir_product_workspace_bytes_with_threads"));
  const auto run = reinterpret_cast<int (*)(const runtime::ThreadsInC*, void*, double*, double*, double*)>(
      dlsym(library, "tensir_product_with_threads"));
  REQUIRE((bytes_for != nullptr && run != nullptr));

  int most_tasks = 0;
  const runtime::ThreadsInC backwards{3,
                                      [](void* most, int tasks, void (*task)(void*, int), void* closure) {
                                        *static_cast<int*>(most) = std::max(*static_cast<int*>(most), tasks);
                                        while (tasks > 0) task(closure, --tasks);
                                      },
                                      &most_tasks};
  ir::Call call = interp::plain_call(function, {}, 1);
  ir::Call alone = call;
  runtime::launch(binary, function, alone);
  constexpr char untouched = 0x55;
  std::vector<char> workspace(1 + bytes_for(3) + 4096, untouched);
  using interp::testing::data;
  CHECK(run(&backwards, &workspace[1], data<double>(call, 0), data<double>(call, 1), data<double>(call, 2)) ==
        0);
  CHECK(most_tasks == 3);
  const bool is_same = call.arguments.back().bytes == alone.arguments.back().bytes;
  CHECK(is_same);
  const auto is_used = [&](std::size_t begin, std::size_t end) {
    return std::any_of(&workspace[begin], &workspace[end - 1] + 1,
                       [](char byte) { return byte != untouched; });
  };
  CHECK(is_used(1 + bytes_for(1), 1 + bytes_for(2)));
  CHECK(is_used(1 + bytes_for(2), 1 + bytes_for(3)));
  CHECK_FALSE(is_used(1 + bytes_for(3), workspace.size()));
  // Only the packed block of A is there for each thread.
  CHECK(kernel.own_bytes == 16 * 35 * 8);
  dlclose(library);
}

TEST_CASE("a loop is not parallel if one iteration reads what another writes") {
  lower::Program loops;
  const lower::AxisId axis = lower::add_axis(loops, 8);
  const auto buffer = [&](const char* name) {
    return lower::add_buffer(loops, {.name = name, .extents = {9}});
  };
  const lower::Access x{buffer("x"), {lower::along(axis)}};
  const lower::Access y{buffer("y"), {lower::along(axis)}};
  const lower::Access z{buffer("z"), {lower::along(axis)}};
  const auto check = [&](std::int64_t shift) {
    lower::Access read = y;
    read.coordinates[0].offset = shift;
    const auto copy = [&](const lower::Access& from, const lower::Access& to) {
      return lower::make_statement(loops, lower::Nest{"copy", to, lower::copy_of(from, ir::ScalarType::f64)});
    };
    const lower::Band band{{{.name = "i", .axis = axis, .parallel = true}}, {copy(x, y), copy(read, z)}};
    lower::require_independent_iterations(loops, lower::make_statement(loops, band));
  };
  CHECK_NOTHROW(check(0));
  CHECK_THROWS_AS(check(1), lower::Refusal);
}

}  // namespace
}  // namespace tensir::conformance
