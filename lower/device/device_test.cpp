#include <fmt/format.h>

#include "ir/testing.h"
#include "lower/device/find_race.h"
#include "lower/device/print_device_form.h"
#include "lower/lower.h"
#include "lower/lower_for_device.h"
#include "lower/test_support.h"
#include "lower/vector/vector_walk.h"
#include "plan/device/planner.h"

namespace tensir::lower {
namespace {

using testing::Example;

DeviceKernel on_device(const Example& example, const std::string& steps) {
  return lower_for_device(
      example.module, example.function(),
      plan::with_device_part(example.schedule("device\n" + steps), example.module, example.function()));
}

std::string form_of(const Example& example, const std::string& steps) {
  return print_device_form(on_device(example, steps));
}

bool has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

template <class Node>
int count_on_device(const DeviceKernel& kernel) {
  int count = 0;
  for_each_device_op(kernel.body,
                     [&](const DeviceOp& op) { count += std::holds_alternative<Node>(op.node) ? 1 : 0; });
  return count;
}

// Of one task of each set.
int products_of(const DeviceKernel& kernel) {
  int count = 0;
  for_each_device_op(kernel.body, [&](const DeviceOp& device_op) {
    const auto* tasks = std::get_if<Tasks>(&device_op.node);
    if (tasks == nullptr) return;
    for_each_op(tasks->body, [&](const Op& op) {
      const auto* compute = std::get_if<Compute>(&op.node);
      count += std::holds_alternative<Accumulate>(op.node) ||
               (compute != nullptr && compute->op == ir::ScalarOp::mul);
    });
  });
  return count;
}

DeviceKernel without_barrier(DeviceKernel kernel, int number) {
  for_each_device_op(kernel.body, [&](DeviceOp& op) {
    if (std::holds_alternative<Barrier>(op.node) && number-- == 0) op.node = UniformLoop{};
  });
  return kernel;
}

// Each product reads across what the one before wrote. The program's own barrier is in a useless place.
const std::string transposing_chain = R"(!m = memref<f64x6x6>
!g = group<!m,distance<36>>
define @f(%X: !g, %Y: !g, %M: !m) {
  %x = get_work_item %X : !g
  %y = get_work_item %Y : !g
  barrier
  %a = alloca : !m
  %b = alloca : memref<f32x6x6>
  %c = alloca : !m
  log {ik, kj to ij}, 1.0, %M, %x, 0.0, %a : !m, !m to !m
  log {ik, jk to ij}, 1.0, %M, %a, 0.0, %b : !m, !m to memref<f32x6x6>
  log {ik, jk to ij}, 1.0, %M, %b, 0.0, %c : !m, memref<f32x6x6> to !m
  log {ik, jk to ij}, 1.0, %M, %c, 1.0, %y : !m, !m to !m
})";

// A loop that carries %y, and a branch in which the items differ.
const std::string loop_and_branch = R"(!m = memref<f64x6x6>
!g = group<!m,interleaved<4>>
define @f(%Y: !g) {
  %y = get_work_item %Y : !g
  for i32 %n = 0 to 3 {
    %t = alloca : !m
    axpby {ij to ji}, 2.0, %y, 0.0, %t : !m to !m
    axpby {ij to ij}, 1.0, %t, 1.0, %y : !m to !m
  }
  %corner = load %y[5, 0] : !m
  %positive = cmp gt %corner, 0.0 : f64
  if %positive {
    axpby {ij to ij}, 2.0, %y, 0.0, %y : !m to !m
  }
})";

// No barrier of the program's own, and two chains that share nothing that is written.
const std::string two_chains = R"(!m = memref<f64x6x6>
!g = group<!m,distance<36>>
define @f(%X: !g, %Y: !g, %Z: !g) {
  %x = get_work_item %X : !g
  %y = get_work_item %Y : !g
  %z = get_work_item %Z : !g
  %a = alloca : !m
  %b = alloca : !m
  axpby {ij to ij}, 2.0, %x, 0.0, %a : !m to !m
  axpby {ij to ji}, 1.0, %a, 1.0, %y : !m to !m
  axpby {ij to ij}, 3.0, %x, 0.0, %b : !m to !m
  axpby {ij to ji}, 1.0, %b, 0.0, %z : !m to !m
})";

const std::string without_items = R"(!m = memref<f64x64x64>
define @f(%A: !m, %B: !m, %C: !m, %s: memref<f64>) {
  %t = alloca : !m
  axpby {ij to ji}, 1.0, %A, 0.0, %t : !m to !m
  axpby {ij to ij}, 1.0, %A, 0.0, %B : !m to !m
  log {ik, kj to ij}, 1.0, %t, %B, 0.0, %C : !m, !m to !m
  sum {ij to _}, 1.0, %C, 0.0, %s : !m to memref<f64>
})";

TEST_CASE("barriers follow from the dependences, and the race checker catches the removal of each") {
  const auto [text, steps, barriers] = GENERATE(table<std::string, std::string, int>({
      {transposing_chain, "map team", 3},
      {transposing_chain, "map team items 3 threads 32\nstage %X\nregisters %a i=6", 4},
      // In the workspace, the last barrier keeps the next block from overwriting %c.
      {transposing_chain, "map team items 2 scratch 8", 4},
      {transposing_chain, "map team\nshare %a k 4", 4},
      {loop_and_branch, "map team items 4", 4},
      {two_chains, "map team", 2},
      {two_chains, "map team\noverlap", 1},
      {without_items, "map team", 2},
  }));
  const DeviceKernel kernel = on_device(Example(text), steps);
  INFO(print_device_form(kernel));
  CHECK(find_race(kernel).value_or("") == "");
  REQUIRE(count_on_device<Barrier>(kernel) == barriers);
  for (int number = 0; number < barriers; ++number) {
    INFO("barrier " << number);
    CHECK(find_race(without_barrier(kernel, number)).has_value());
  }
}

TEST_CASE("a race is told by its threads, nests and operand") {
  CHECK(
      find_race(without_barrier(on_device(Example(transposing_chain), "map team"), 0)).value_or("") ==
      "in @f with teams of 2, thread 1 reads %a in %b where thread 0 writes in %a, with no barrier between");
}

TEST_CASE("the race checker sees items and temporaries that share memory") {
  DeviceKernel kernel = on_device(Example(transposing_chain), "map team items 2");
  for (DeviceArray& array : kernel.arrays) array.start = 0;
  CHECK(find_race(kernel).has_value());
}

TEST_CASE("threads race for a shared result unless they fold with atomics") {
  const Example example(R"(define @f(%N: group<memref<i32x4>,distance>, %X: group<memref<f64x4>,distance>,
                                     %V: memref<f64x?>) {
  %n = get_work_item %N
  %x = get_work_item %X
  scatter_add %x, %V[%n]
})");
  DeviceKernel kernel = on_device(example, GENERATE("map team", "map thread"));
  CHECK(find_race(kernel).value_or("") == "");
  for_each_device_op(kernel.body, [](DeviceOp& device_op) {
    auto* tasks = std::get_if<Tasks>(&device_op.node);
    if (tasks == nullptr) return;
    for_each_op(tasks->body, [](Op& op) {
      if (auto* fold = std::get_if<Fold>(&op.node)) fold->is_concurrent = false;
    });
  });
  CHECK(find_race(kernel).has_value());
}

TEST_CASE("two slices that the caller picks do not race within a nest, but from one iteration to the next") {
  const DeviceKernel kernel = on_device(Example(R"(!m = memref<f64x4x4>
!t = memref<f64x4x4x3>
define @f(%x: !t, %i: i32, %j: i32) {
  for i32 %n = 0 to 2 {
    %from = add %i, %n : i32
    %to = add %j, %n : i32
    %a = subview %x[:, :, i32 %from] : !t to !m
    %b = subview %x[:, :, i32 %to] : !t to !m
    axpby {ij to ji}, 2.0, %a, 0.0, %b : !m to !m
  }
})"),
                                        "map team");
  CHECK(find_race(kernel).value_or("") == "");
  REQUIRE(count_on_device<Barrier>(kernel) == 2);
  CHECK(has(find_race(without_barrier(without_barrier(kernel, 1), 0)).value_or(""), "no barrier between"));
}

TEST_CASE("a thread for each item needs no barrier and no scratch memory") {
  const DeviceKernel kernel = on_device(Example(GENERATE(transposing_chain, loop_and_branch)), "map thread");
  CHECK(count_on_device<Launch>(kernel) == 1);
  CHECK(count_on_device<Tasks>(kernel) == 1);
  CHECK(count_on_device<Barrier>(kernel) == 0);
  CHECK(kernel.scratch_bytes == 0);
  CHECK(kernel.block_items == kernel.threads);
}

TEST_CASE("large operands are spread over teams, with a launch wherever teams depend on each other") {
  const Example example(without_items);
  const DeviceKernel kernel = on_device(example, "map team\nspread 1024");
  CHECK(print_device_form(kernel) == R"(@f, 128 threads in a team, 0 bytes of scratch, 32768 of workspace
  %t = workspace 0 to 32768
  launch 64 teams, with [workspace, %A, %B]
    %t: 64 x 64, from thread 0
    %B: 64 x 64, from thread 4096
  launch 32 teams, with [workspace, %B, %C]
    %C: 64 x 64, from thread 0
  launch 1 team, with [%C, %s]
    %s: 1, from thread 0
)");
  CHECK(!find_race(kernel));

  // A barrier cannot stand in for the end of a launch.
  DeviceKernel joined = kernel;
  DeviceOps& first = std::get<Launch>(joined.body[0].node).body;
  first.push_back({Barrier{}});
  first.push_back(std::get<Launch>(joined.body[1].node).body[0]);
  CHECK(find_race(joined).has_value());
}

TEST_CASE("a loop whose iterations depend on each other across teams runs on the host") {
  const DeviceKernel kernel = on_device(Example(R"(!m = memref<f64x64x64>
define @f(%A: !m, %B: !m) {
  for i32 %n = 0 to 3 {
    axpby {ij to ji}, 2.0, %A, 0.0, %B : !m to !m
    axpby {ij to ij}, 1.0, %B, 1.0, %A : !m to !m
  }
})"),
                                        "spread 1024");
  REQUIRE(kernel.body.size() == 1);
  CHECK(std::get<UniformLoop>(kernel.body[0].node).body.size() == 2);
  CHECK(count_on_device<Launch>(kernel) == 2);
  CHECK(count_on_device<Barrier>(kernel) == 0);
  CHECK(!find_race(kernel));
}

TEST_CASE("each device step shows in the device form") {
  const auto [text, steps, line] = GENERATE(table<std::string, std::string, std::string>({
      {two_chains, "map team items 3 threads 64", "%a: 6 x 6 x 3 items"},
      {two_chains, "map team scratch 400", "%b = workspace 0 to 336"},
      {two_chains, "map thread threads 32", "%a to %z: 32 items"},
      {two_chains, "registers %a j=3", "%a: 6 x 2 x 1 items"},
      {two_chains, "overlap", "%b: 6 x 6 x 1 items, from thread 64\n    barrier\n    %y:"},
      {two_chains, "prefetch %Y", "prefetch %Y: 5 x 1 items"},
      {two_chains, "stage %Y", "%Y/in: 6 x 6 x 1 items"},
      {two_chains, "stage %Z", "%Z/out: 6 x 6 x 1 items"},
      {transposing_chain, "share %a k 4", "%a/parts: 4 x 6 x 6 x 1 items"},
      {without_items, "spread 4096", "launch 32 teams"},
  }));
  const Example example(text);
  const std::string form = form_of(example, steps);
  INFO(form);
  CHECK(has(form, line));
  CHECK(!has(form_of(example, "map team"), line));
}

TEST_CASE("what is only overwritten is neither staged in nor prefetched") {
  const std::string form = form_of(Example(two_chains), "stage %Z\nprefetch %Z");
  CHECK(!has(form, "%Z/in"));
  CHECK(!has(form, "prefetch"));
}

TEST_CASE("a parallel region of rank 0 keeps its launch") {
  const Example example(
      "define @f(%x: f64, %y: memref<f64>) {\n apply {to _}, %y : to memref<f64> () { yield %x }\n}");
  for (const char* steps : {"map team", "map thread"}) {
    const DeviceKernel kernel = on_device(example, steps);
    REQUIRE(kernel.body.size() == 1);
    CHECK(std::get<Launch>(kernel.body[0].node).captures ==
          std::vector{given::argument(0), given::argument(1)});
  }
}

TEST_CASE("independent iterations become tasks") {
  const DeviceKernel kernel = on_device(Example(R"(!v = memref<f64x3>
!m = memref<f64x3x2000>
define @f(%A: !m, %B: !m) {
  apply_along_axis {i[k] to i[k]}, %A, %B : !m to !m (%a: !v, %b: !v) {
    %t = alloca : memref<f64>
    sum {i to _}, 1.0, %a, 0.0, %t : !v to memref<f64>
    product {i, _ to i}, 1.0, %a, %t, 0.0, %b : !v, memref<f64> to !v
  }
})"),
                                        "");
  CHECK(std::get<Launch>(kernel.body.at(0).node).teams == 16);
  CHECK(count_on_device<UniformLoop>(kernel) == 0);
  CHECK(kernel.workspace_bytes == 0);
}

TEST_CASE("a device skips zeros, also those of a constant that is picked at run time") {
  const Example example(R"(constant @K : memref<f64x2x2x2> = [1.5, 0.0, 0.0, 2.5, 3.5, 0.0, 4.5, 0.0]
!x = memref<f64x2x5>
define @f(%X: group<!x,pointers>, %Y: group<!x,pointers>, %Side: group<memref<i32>,distance<1>>) {
  %x = get_work_item %X : group<!x,pointers>
  %y = get_work_item %Y : group<!x,pointers>
  %sides = get_work_item %Side : group<memref<i32>,distance<1>>
  %side = load %sides[] : memref<i32>
  %k = subview @K[:, :, i32 %side] : memref<f64x2x2x2> to memref<f64x2x2>
  log {ik, kj to ij}, 1.0, %k, %x, 1.0, %y : memref<f64x2x2>, !x to !x
})");
  const std::string mapping = GENERATE("map team\n", "map thread\n");
  CHECK(products_of(on_device(example, mapping + "registers %y i=2")) == 3);
  CHECK(products_of(on_device(example, mapping + "registers %y i=2\nspecialize %y")) == 2 + 2);
}

TEST_CASE("a pointer is followed only by the items that use it") {
  const Example example(R"(constant @K : memref<f64x3x3> = [1.0, 0.0, 2.0, 0.0, 3.0, 0.0, 4.0, 0.0, 5.0]
!x = memref<f64x3x6>
define @f(%X: group<!x,pointers>, %Y: group<!x,pointers>, %On: group<memref<i32>,distance<1>>) {
  %flag = get_work_item %On : group<memref<i32>,distance<1>>
  %on = load %flag[] : memref<i32>
  %is_on = cmp ne %on, 0 : i32
  %y = get_work_item %Y : group<!x,pointers>
  axpby {ij to ij}, 2.0, %y, 0.0, %y : !x to !x
  if %is_on {
    %x = get_work_item %X : group<!x,pointers>
    log {ik, kj to ij}, 1.0, @K, %x, 1.0, %y : memref<f64x3x3>, !x to !x
  }
})");
  CHECK(has(form_of(example, "stage %Y"), "%Y/in"));
  CHECK(has(testing::error_of([&] { on_device(example, "stage %X"); }), "an item may not use %X"));
  CHECK(!has(form_of(example, ""), "%X/in"));
}

TEST_CASE("every plan for a device is legal and has no race") {
  const Example example(GENERATE(transposing_chain, loop_and_branch, without_items));
  const Schedule host = example.schedule("roll %y 2");
  plan::DevicePlanner planner(example.module, example.function(), host, default_device());
  for (int sketch = 0; sketch < planner.sketches(); ++sketch) {
    plan::Plan plan{sketch};
    for (const plan::Knob& knob : planner.knobs(sketch)) plan.choices.push_back(sketch % knob.choices);
    const Schedule schedule = parse_schedule({"s", to_text(planner.schedule(plan))});
    CHECK(schedule.steps == host.steps);
    CHECK(std::holds_alternative<step::Map>(schedule.device_steps.at(0).kind));
    CHECK(find_race(lower_for_device(example.module, example.function(), schedule)).value_or("") == "");
  }
}

// Y = K X, where K is upper triangular but for a last row and column of zeros.
std::string triangular_product(int size) {
  std::vector<int> entries;
  for (int column = 0; column < size; ++column) {
    for (int row = 0; row < size; ++row)
      entries.push_back(row <= column && column + 1 < size ? 2 + row + size * column : 0);
  }
  return fmt::format(R"(constant @K : memref<f64x{0}x{0}> = [{1}]
!x = memref<f64x{0}x9>
define @f(%X: group<!x,distance>, %Y: group<!x,distance>) {{
  %x = get_work_item %X
  %y = get_work_item %Y
  log {{ik, kj to ij}}, 1.0, @K, %x, 1.0, %y
}})",
                     size, fmt::join(entries, ", "));
}

std::vector<Tasks> task_sets_of(const DeviceKernel& kernel) {
  std::vector<Tasks> sets;
  for_each_device_op(kernel.body, [&](const DeviceOp& op) {
    if (const auto* tasks = std::get_if<Tasks>(&op.node)) sets.push_back(*tasks);
  });
  return sets;
}

TEST_CASE("the rows of a table share one loop, which ends where its entries do") {
  const DeviceKernel kernel =
      on_device(Example(triangular_product(12)), "store @K dense\nregisters %y j=9\nunroll %y k 2");
  const std::vector<Tasks> sets = task_sets_of(kernel);
  REQUIRE(sets.size() == 1);
  CHECK(task_count(sets[0]) == 11);
  // Five trips of two steps, and the eleventh.
  CHECK(products_of(kernel) == 9 * (2 + 1));
  CHECK(executed_flops({.body = sets[0].body}) == 2 * 9 * 11);
}

TEST_CASE("by default, code fits the instruction cache, and two teams fit a multiprocessor") {
  const Example example(triangular_product(96));
  for (const Device& device : all_devices()) {
    INFO(device.name);
    const Schedule schedule =
        plan::with_device_part(example.schedule(""), example.module, example.function(), device);
    const DeviceKernel kernel = lower_for_device(example.module, example.function(), schedule, device);
    std::int64_t ops = 0;
    for (const Tasks& tasks : task_sets_of(kernel)) {
      ops += op_count(tasks.body);
      CHECK(tasks.first_thread % device.wave == 0);
    }
    CHECK(ops * device.instruction_bytes < device.instruction_cache_bytes);
    CHECK(2 * kernel.scratch_bytes < device.scratch_bytes);
  }
}

TEST_CASE("a set of tasks starts on a wave of the device's own width") {
  const Example example(two_chains);
  const Schedule schedule = example.schedule("device\noverlap\nregisters %a j=6\n");
  for (const auto& [name, start] : {std::pair("max", 16), {"h100", 32}, {"gfx90a", 64}}) {
    const DeviceKernel kernel =
        lower_for_device(example.module, example.function(), schedule, *device_named(name));
    CHECK(task_sets_of(kernel).at(1).first_thread == start);
  }
}

TEST_CASE("not even its own thread may read a copy before a barrier has waited for it") {
  DeviceKernel kernel = without_barrier(on_device(Example(two_chains), "map team threads 1\nstage %X"), 0);
  Tasks& copy = std::get<Tasks>(std::get<Launch>(kernel.body[0].node).body[0].node);
  REQUIRE(copy.is_asynchronous);
  // Each entry is now read by the thread that copied it, whatever the team's size.
  for_each_device_op(kernel.body, [](DeviceOp& op) {
    if (auto* tasks = std::get_if<Tasks>(&op.node)) tasks->first_thread = 0;
  });
  CHECK(find_race(kernel).has_value());
  copy.is_asynchronous = false;
  CHECK(find_race(kernel).value_or("") == "");
}

TEST_CASE("a device step that is refused says where and why") {
  const std::string odd_operands = R"(pattern @p : 2x2 = [(0,0), (1,1)]
!v = memref<f64x2>
!s = memref<f64x2x2,csc<@p>>
define @f(%S: group<!s,pointers>, %X: group<!v,distance<4>>, %Y: group<!v,pointers>, %U: group<!v,pointers>) {
  %s = get_work_item %S : group<!s,pointers>
  %x = get_work_item %X, i32 1 : group<!v,distance<4>>
  %y = get_work_item %Y : group<!v,pointers>
  log {ik, k to i}, 1.0, %s, %x, 0.0, %y : !s, !v to !v
})";
  const std::vector<std::array<std::string, 3>> refused{
      {transposing_chain, "vectorize %a i", "there is no step 'vectorize' for a device"},
      {transposing_chain, "map warp", "expected 'map thread"},
      {transposing_chain, "map thread items 2", "expected 'map thread"},
      {transposing_chain, "map team threads 2048", "at most 1024 threads"},
      {transposing_chain, "map team scratch 65536", "at most 49152 bytes"},
      {without_items, "map team items 2", "@f has no items"},
      {transposing_chain, "spread 100", "an item stays within one team"},
      {transposing_chain, "overlap %a", "expected 'overlap'"},
      {transposing_chain, "prefetch %M", "%M is not a group"},
      {transposing_chain, "stage %a", "%a is not a tensor among the arguments"},
      {transposing_chain, "stage %M", "%M is the same for all items"},
      {transposing_chain, "stage %X %X", "%X is staged already"},
      {odd_operands, "stage %S", "%S is sparse"},
      {odd_operands, "stage %X", "%X is reached at an offset"},
      {odd_operands, "stage %U", "nothing uses the current %U"},
      {transposing_chain, "interchange %a k i", "must stay innermost"},
      {transposing_chain, "share %a i 2", "i is not summed over"},
      {transposing_chain, "share %a k 7", "k has fewer than 7 indices"},
      {transposing_chain, "registers %a i=2\nshare %a k 2", "before 'registers'"},
      {transposing_chain, "share %a k 2\nshare %a part 2", "%a is shared out already"},
      {odd_operands, "share %y k 2", "%S is sparse"},
  };
  for (const auto& entry : refused) {
    const std::string error = testing::error_of([&] { on_device(Example(entry[0]), entry[1]); });
    INFO(entry[1] << "\n" << error);
    CHECK(error.starts_with(has(entry[1], "\n") ? "test.schedule:6:" : "test.schedule:5:"));
    CHECK(has(error, entry[2]));
  }
}

}  // namespace
}  // namespace tensir::lower
