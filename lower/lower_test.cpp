// What the lowering makes of a function. Its results are tested in conformance/.
#include <fmt/format.h>

#include "ir/testing.h"
#include "lower/loops/queries.h"
#include "lower/passes/passes.h"
#include "lower/test_support.h"
#include "lower/vector/print_vector_form.h"
#include "lower/vector/vector_walk.h"
#include "plan/planner.h"

namespace tensir::lower::testing {
namespace {

// Two columns of @K have non-zeros, three in all.
const char* const sparse_chain = R"(
constant @K : memref<f64x4x4> = [1, 0, 2, 0, 0, 0, 0, 0, 0, 5, 0, 0, 0, 0, 0, 0]
!x = memref<f64x4x6>
!g = group<!x,interleaved<4>>
define @f(%X: !g, %Y: !g, %M: memref<f64x6x6>) {
  %x = get_work_item %X : !g
  %y = get_work_item %Y : !g
  %t = alloca : !x
  %unread = alloca : !x
  log {ik, kj to ij}, 1.0, %x, %M, 0.0, %t : !x, memref<f64x6x6> to !x
  log {ik, kj to ij}, 1.0, %x, %M, 0.0, %unread : !x, memref<f64x6x6> to !x
  log {ik, kj to ij}, 1.0, @K, %t, 1.0, %y : memref<f64x4x4>, !x to !x
})";

template <class Node>
std::int64_t count_of(const Kernel& kernel) {
  std::int64_t count = 0;
  for_each_op(kernel.body, [&](const Op& op) { count += std::holds_alternative<Node>(op.node) ? 1 : 0; });
  return count;
}

TEST_CASE("products that are zero or unread are neither counted nor executed") {
  const Example example(sparse_chain);
  constexpr int first = 2 * 6 * (2 * 6 - 1);
  constexpr int second = 2 * 3 * 6;
  CHECK(useful_flops(example.module, example.function()) == first + second);
  CHECK(executed_flops(example.kernel("vectorize items 4\nunroll %t k")) == first + second);
  // A vector along a column of %t has all four rows.
  CHECK(executed_flops(example.kernel("vectorize %t i\nunroll %t k")) == 2 * first + second);
  // Two rows of X are read, and three of Y are changed; the fourth is written to by the program too.
  CHECK(compulsory_bytes(example.module, example.function()) == 8 * 6 * (2 + 4 + 4));
}

TEST_CASE("temporaries share memory, and shrink when they are fused") {
  const Example example(R"(
!x = memref<f64x8x8>
define @f(%x: !x, %y: !x) {
  %a = alloca : !x
  %b = alloca : !x
  log {ik, kj to ij}, 1.0, %x, %x, 0.0, %a : !x, !x to !x
  log {ik, kj to ij}, 1.0, %x, %a, 1.0, %y : !x, !x to !x
  log {ki, kj to ij}, 1.0, %x, %x, 0.0, %b : !x, !x to !x
  log {ik, kj to ij}, 1.0, %x, %b, 1.0, %y : !x, !x to !x
})");
  CHECK(example.kernel("").workspace_bytes == 512);
  CHECK(example.kernel("accumulate %y %y#2").workspace_bytes == 1024);
  CHECK(example.kernel("accumulate %y %y#2\nfuse %b into %y at j\nfuse %a into %y at j").workspace_bytes ==
        128);
}

TEST_CASE("irregular sparse code is rolled into loops") {
  constexpr int size = 60;
  std::vector<int> values(size * size);
  for (int row = 0; row < size; ++row) {
    for (int n = 0; n < 10; ++n) values[row + size * ((row * row + n * (n + 1) / 2) % size)] = row + n + 1;
  }
  const Example example(fmt::format(R"(
!m = memref<f64x60x60>
!v = memref<f64x60>
constant @K : !m = [{}]
define @f(%x: !v, %y: !v) {{ log {{ik, k to i}}, 1.0, @K, %x, 1.0, %y : !m, !v to !v }})",
                                    fmt::join(values, ", ")));
  CHECK(count_of<Accumulate>(example.kernel("unroll %y i\nunroll %y k")) == 600);
  CHECK(count_of<Accumulate>(example.kernel("")) == 1);
  CHECK(executed_flops(example.kernel("")) == 1200);
}

TEST_CASE("hoisting moves loads out of the loop") {
  const Example example(sparse_chain);
  const auto loads_in_innermost_loop = [&](const std::string& steps) {
    const Kernel kernel = example.kernel("store @K dense\nunroll %t k\n" + steps);
    std::int64_t loads = -1;
    for_each_op(std::get<Section>(
                    std::ranges::find_if(
                        kernel.body, [](const Op& op) { return std::holds_alternative<Section>(op.node); })
                        ->node)
                    .body,
                [&](const Op& op) {
                  const auto* loop = std::get_if<For>(&op.node);
                  if (loop != nullptr) loads = count_of<Load>({.body = loop->body});
                });
    return loads;
  };
  CHECK(loads_in_innermost_loop("") == 12);
  CHECK(loads_in_innermost_loop("hoist %t i") == 6);
}

TEST_CASE("what a shared loop writes is not hoisted out of it") {
  const Example example(R"(
define @f(%x: memref<f64x8>, %y: memref<f64x8x8>) {
  axpby {j to ij}, 1.0, %x, 1.0, %y : memref<f64x8> to memref<f64x8x8>
})");
  const Kernel kernel = example.kernel("vectorize %y i 2\nhoist %y i\npack %y %x at i");
  bool has_stored = false;
  int loads = 0;
  for_each_op(kernel.body, [&](const Op& op) {
    const auto* store = std::get_if<Store>(&op.node);
    has_stored = has_stored || (store != nullptr && store->address.pointer == given::workspace);
    const auto* load = std::get_if<Load>(&op.node);
    if (load == nullptr || load->lanes.kind != Lanes::Kind::same) return;
    ++loads;
    CHECK(has_stored);
  });
  CHECK(loads == 1);
}

TEST_CASE("only what all items share is computed once in a call") {
  const std::string steps = GENERATE("", "vectorize items 4");
  const auto runs_once = [&](const std::string& body) {
    const Example example(R"(
!v = memref<f64x4>
!g = group<!v,distance<4>>
define @f(%X: !g, %w: !v) {
  %x = get_work_item %X : !g
  %t = alloca : !v
  )" + body + R"(
  product {i, i to i}, 1.0, %t, %x, 0.0, %x : !v, !v to !v
})");
    const Kernel kernel = example.kernel(steps);
    int sections = 0;
    for_each_op(kernel.body, [&](const Op& op) {
      const auto* section = std::get_if<Section>(&op.node);
      sections += section != nullptr && section->once ? 1 : 0;
    });
    return sections;
  };
  const std::string from_shared = "axpby {i to i}, 2.0, %w, 0.0, %t : !v to !v\n";
  CHECK(runs_once(from_shared) == 1);
  CHECK(runs_once("axpby {i to i}, 2.0, %x, 0.0, %t : !v to !v") == 0);
  CHECK(runs_once(from_shared + "axpby {i to i}, 2.0, %w, 1.0, %t : !v to !v") == 2);
  CHECK(runs_once(from_shared + "axpby {i to i}, 2.0, %x, 1.0, %t : !v to !v") == 0);
  CHECK(runs_once(from_shared + "axpby {i to i}, 2.0, %t, 1.0, %x : !v to !v\n" + from_shared) == 0);
  CHECK(runs_once(
            "%y = get_work_item %X : !g\n%a = load %y[0] : !v\naxpby {i to i}, %a, %w, 0.0, %t : !v to !v") ==
        0);
}

TEST_CASE("a long sum to a scalar runs in vectors") {
  const Example example(R"(
!cube = memref<f64x21x20x19>
define @f(%a: !cube, %b: !cube, %dot: memref<f64>) { log {ijk, ijk to _}, 1.0, %a, %b, 0.0, %dot : !cube, !cube to memref<f64> })");
  const Target& target = find_target("avx2");
  const Kernel kernel = lower(example.module, example.function(),
                              plan::default_schedule(example.module, example.function(), target), target);
  int widest = 0;
  for_each_op(kernel.body, [&](const Op& op) {
    if (const auto* add = std::get_if<Accumulate>(&op.node)) widest = std::max(widest, add->type.lanes);
  });
  CHECK(widest == 4);
}

TEST_CASE("two long sums over one temporary are both collapsed") {
  const Example example(R"(
!m = memref<f64x8x6x4x5>
define @f(%A: !m, %B: !m, %r: memref<f64>, %s: memref<f64>) {
  %t = alloca : !m
  axpby {ijkl to ijkl}, 2.0, %A, 0.0, %t : !m to !m
  log {ijkl, ijkl to _}, 1.0, %t, %t, 0.0, %r : !m, !m to memref<f64>
  log {ijkl, ijkl to _}, 1.0, %t, %B, 0.0, %s : !m, !m to memref<f64>
})");
  std::map<std::string, int> collapses;
  for (const Step& step :
       plan::default_schedule(example.module, example.function(), find_target("avx2")).steps) {
    if (const auto* collapse = std::get_if<step::Collapse>(&step.kind)) ++collapses[collapse->nest];
  }
  CHECK(collapses == std::map<std::string, int>{{"%r", 3}, {"%s", 3}});
}

TEST_CASE("a temporary ends with the last entry that is touched") {
  const Example example(R"(
!m = memref<f64x24x24>
!corner = memref<f64x6x3,strided<1,24>>
define @f(%A: !m, %B: !m, %y: memref<f64x6x3>) {
  %t = alloca : !m
  log {ik, kj to ij}, 1.0, %A, %B, 0.0, %t : !m, !m to !m
  %s = subview %t[1:7, 1:4] : !m to !corner
  axpby {ij to ij}, 1.0, %s, 1.0, %y : !corner to memref<f64x6x3>
})");
  CHECK(example.kernel("").workspace_bytes == 256);  // 7 x 4 entries, in whole cache lines
  CHECK(example.kernel("vectorize %t i 4\nregisters %t j=3").workspace_bytes == 256);
  CHECK(example.kernel("vectorize %t j 2").workspace_bytes == 256);
}

TEST_CASE("a scattered store stays before a fused nest that uses the same entries") {
  const std::string second = GENERATE("axpby {ij to ij}, 3.0, %y, 0.0, %z : !rows to !columns",
                                      "axpby {j to j}, 3.0, %v, 0.0, %top : memref<f64x4> to memref<f64x4>");
  const Example example(R"(
!rows = memref<f64x4x4,strided<4,1>>
!columns = memref<f64x4x4>
define @f(%x: !columns, %y: !rows, %z: !columns, %v: memref<f64x4>) {
  %top = subview %y[0, :] : !rows to memref<f64x4>
  axpby {ij to ij}, 2.0, %x, 0.0, %y : !columns to !rows
  second: )" + second + "}");
  const Kernel kernel =
      example.kernel("vectorize %y i\nfuse %y into second at j\nregisters %y i=4\nunroll second j\n" +
                     std::string(second.ends_with("!columns") ? "vectorize second i" : ""));
  // Turning two columns in registers would store the first only after the second nest has had its turn.
  CHECK(count_of<Shuffle>(kernel) == 0);
}

TEST_CASE("the default schedule is deterministic, vectorizes, and prefetches") {
  const Example example(sparse_chain);
  for (const Target& target : all_targets()) {
    const Schedule schedule = plan::default_schedule(example.module, example.function(), target);
    CHECK(to_text(schedule) == to_text(plan::default_schedule(example.module, example.function(), target)));
    const Kernel kernel = lower(example.module, example.function(), schedule, target);
    CHECK(kernel.in_place.size() == 2);
    CHECK(count_of<Prefetch>(kernel) > 0);
  }
}

Example lines_of(int scalars, const char* beta) {
  return Example(fmt::format(R"(!line = memref<f64x{0}>
!Lines = group<!line,distance<{0}>>
define @f(%X: !Lines, %Y: !Lines) {{
  %x = get_work_item %X : !Lines
  %y = get_work_item %Y : !Lines
  axpby {{i to i}}, 2.0, %x, {1}, %y : !line to !line
}})",
                             scalars, beta));
}

TEST_CASE("with AVX-512, work that waits for memory is prefetched as suits the core") {
  const auto steps_for = [&](const char* target, int scalars, std::int64_t items) {
    const Example example = lines_of(scalars, "1.0");
    return to_text(plan::default_schedule(example.module, example.function(), find_target(target), items));
  };
  CHECK(steps_for("avx512", 64, 65536)
            .ends_with("prefetch %X into l1\nprefetch %Y into l1\nprefetch %X %Y ahead 2\n"));
  CHECK(steps_for("avx512", 64, 1).ends_with("prefetch %X into l1 from 171\nprefetch %Y into l1 from 171\n"));
  CHECK(steps_for("avx512-intel", 64, 65536)
            .ends_with("prefetch %Y into l1\nprefetch %X ahead 4\nprefetch %Y ahead 4\n"));
  CHECK(steps_for("avx512-intel", 1024, 65536).ends_with("prefetch %X\nprefetch %Y\n"));
}

TEST_CASE("blocks of one item give the code of items one after the other") {
  const auto code_for = [](const std::string& layout) {
    const Example example("!X = group<memref<f64x8>," + layout + R"(>
define @f(%X: !X, %Y: !X) {
  %x = get_work_item %X
  %y = get_work_item %Y
  axpby {i to i}, 2.0, %x, 1.0, %y
})");
    return print_vector_form(example.kernel("vectorize items 4\nprefetch %X"));
  };
  CHECK(code_for("interleaved<1>") == code_for("distance"));
}

TEST_CASE("a full block of items is transposed through one pointer, and read in halves") {
  const Example example = lines_of(8, "0.0");
  Schedule schedule = example.schedule("vectorize items 8\nprefetch %X from 100");
  schedule.vector_bytes = 64;
  const Kernel kernel = lower(example.module, example.function(), schedule, find_target("avx512"));
  std::vector<Kernel> full;
  for (const Op& op : kernel.body) {
    const auto* choice = std::get_if<If>(&op.node);
    if (choice != nullptr && !choice->else_body.empty()) full.emplace_back().body = choice->then_body;
  }
  REQUIRE(full.size() == 2);
  for (const Kernel& transfer : full) CHECK(count_of<ItemPointer>(transfer) == 1);
  CHECK(count_of<Load>(full[0]) == 16);
  CHECK(count_of<Shuffle>(full[0]) == 8 + 16);
  // The lines that are stored to are asked for in short calls too.
  int unguarded = 0;
  for_each_op(full[1].body, [&](const Op& op) {
    const auto* loop = std::get_if<For>(&op.node);
    for (const Op& inner : loop != nullptr ? loop->body : Block{})
      unguarded += std::holds_alternative<Prefetch>(inner.node) ? 1 : 0;
  });
  CHECK(unguarded == 8);
}

TEST_CASE("a pointer follows the one that it builds on, where an index was hoisted out of its loop") {
  constexpr Var counter = 100;
  constexpr Var hoisted = 101;
  const Load load{102, {}, {given::workspace, {0, {{counter, 8}, {hoisted, 64}}}}, {}};
  Kernel kernel;
  kernel.body.push_back(
      {Section{"%x", {{constant_of(hoisted, {}, {std::int64_t{1}})}, {For{counter, 0, 4, {{load}}}}}}});
  share_addresses(kernel);
  std::set<Var> defined{given::workspace};
  for_each_op(kernel.body, [&](const Op& op) {
    for_each_use(op, [&](Var used) { CHECK(defined.contains(used)); });
    if (const Var* result = defined_by(op)) defined.insert(*result);
  });
  CHECK(count_of<Pointer>(kernel) == 2);
}

TEST_CASE("every choice of every knob gives a schedule that lowers") {
  const Example example(sparse_chain);
  const Target& target = find_target("avx2");
  plan::Planner planner(example.module, example.function(), target, plan::default_items);
  std::set<std::string> schedules;
  for (int sketch = 0; sketch < planner.sketches(); ++sketch) {
    plan::Plan plan{sketch, {}};
    for (const plan::Knob& knob : planner.knobs(sketch)) {
      for (plan.choices.push_back(knob.choices); plan.choices.back() > 0;) {
        --plan.choices.back();
        const Schedule schedule = parse_schedule({"planned", to_text(planner.schedule(plan))});
        CHECK(executed_flops(lower(example.module, example.function(), schedule, target)) > 0);
        schedules.insert(to_text(schedule));
      }
    }
  }
  CHECK(schedules.size() > 20);
}

}  // namespace
}  // namespace tensir::lower::testing
