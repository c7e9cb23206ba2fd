// Blocks whose items branch, index and reach other items each in their own way.
#include <fmt/format.h>

#include "conformance/random/kernel_batch.h"
#include "ir/testing.h"
#include "lower/test_support.h"
#include "lower/vector/vector_walk.h"
#include "plan/planner.h"

namespace tensir::conformance {
namespace {

using lower::testing::Example;

// Each face has a neighbour or -1, that neighbour's side, and one of three matrices with few zeros in common.
Example faces(const std::string& own_layout, const std::string& other_layout) {
  return Example(fmt::format(R"(
constant @turn : memref<f64x3x3x3> = [2, 0, 0, 0, 3, 0, 0, 0, 5,  0, 7, 0, 0, 0, -1, 4, 0, 0,  0, 0, 6, 8, 0, 0, 0, 0, 9]
!face = memref<f64x3x2>
!faces = memref<f64x3x2x2>
!links = memref<i32x3x2>
define @f(%L: group<!links,{0}>, %Q: group<!faces,{0}>, %N: group<!faces,{1}>) {{
  %l = get_work_item %L : group<!links,{0}>
  %q = get_work_item %Q : group<!faces,{0}>
  for i32 %face = 0 to 2 {{
    %number = load %l[0, i32 %face] : !links
    %side = load %l[1, i32 %face] : !links
    %inside = cmp ge %number, 0 : i32
    %mine = subview %q[:, :, i32 %face] : !faces to !face
    if %inside {{
      %way = load %l[2, i32 %face] : !links
      %n = get_work_item %N at i32 %number : group<!faces,{1}>
      %theirs = subview %n[:, :, i32 %side] : !faces to !face
      %turn = subview @turn[:, :, i32 %way] : memref<f64x3x3x3> to memref<f64x3x3>
      flux: log {{ik, kj to ij}}, 1.0, %turn, %theirs, 1.0, %mine : memref<f64x3x3>, !face to !face
    }} else {{
      %reflects = cmp lt %side, 2 : i32
      if %reflects {{
        %picked = subview %q[:, :, i32 %side] : !faces to !face
        axpby {{ij to ij}}, -2.0, %picked, 0.0, %picked : !face to !face
      }}
    }}
  }}
}})",
                             own_layout, other_layout));
}

// The entries that an item must not use are far out of range.
interp::Given links_to(std::int64_t others) {
  constexpr std::int64_t items = 23;
  constexpr std::int64_t wild = 2'000'000'000;
  ir::Tensor links = ir::zero_tensor(ir::ScalarType::i32, {3, 2, items});
  for (std::int64_t face = 0; face < 2 * items; ++face) {
    const bool inside = face % 5 < 3 && face / 8 != 2;
    ir::set_entry(links, 3 * face, inside ? face * 7 % others : -wild);
    ir::set_entry(links, 3 * face + 1, inside || face % 3 != 0 ? face / 3 % 2 : wild);
    ir::set_entry(links, 3 * face + 2, inside ? face * face / 2 % 3 : -wild);
  }
  ir::Tensor values = ir::zero_tensor(ir::ScalarType::f64, {3, 2, 2, others});
  for (std::int64_t n = 0; n < ir::entry_count(values); ++n)
    ir::set_entry(values, n, static_cast<double>(n * n % 17 - 8));
  return {{"L", links}, {"N", values}};
}

TEST_CASE("lanes that differ agree with the interpreter in every layout") {
  const std::string own = GENERATE("interleaved<8>", "distance<13>", "pointers");
  const std::string other = own == "pointers"       ? "interleaved<3>"
                            : own == "distance<13>" ? "pointers"
                                                    : "distance<12>";
  const Example example = faces(own, other);
  const std::vector<std::string> schedules{"vectorize items 4\nprefetch %L %Q %N", "vectorize items 8",
                                           "specialize flux\nvectorize items 2\nprefetch %N from 3",
                                           "specialize flux\nprefetch %N"};
  KernelBatch batch(compiler_with("-O0 -march=native"));
  for (const std::string& steps : schedules) batch.add(example.kernel(steps), example.function());
  batch.compile();
  runtime::Worker worker;
  for (const interp::Trial& trial :
       interp::make_trials(example.module, example.function(), links_to(5), {.replace_constants = false})
           .trials) {
    for (std::size_t i = 0; i < schedules.size(); ++i) {
      INFO(own << ", " << trial.name << ":\n" << schedules[i]);
      CHECK(run_trial(worker, batch.binary(i), example.function(), trial).message == "");
    }
  }
}

TEST_CASE("a constant that an index picks keeps its zeros") {
  const Example example = faces("distance<12>", "distance<12>");
  constexpr int faces_and_columns = 2 * 2;
  constexpr int in_any = 8;
  constexpr int in_each = 3;
  CHECK(lower::executed_flops(example.kernel("")) <= 2 * faces_and_columns * in_any);
  CHECK(lower::useful_flops(example.module, example.function()) == 2 * faces_and_columns * in_any);
  CHECK(lower::executed_flops(example.kernel("specialize flux")) <= 2 * faces_and_columns * in_each);
  const lower::Schedule chosen =
      plan::default_schedule(example.module, example.function(), lower::find_target("avx2"), 1);
  CHECK(lower::to_text(chosen.steps.at(0)) == "specialize flux");
}

TEST_CASE("the neighbours of later items are prefetched") {
  const Example example = faces("interleaved<4>", "distance<12>");
  const lower::Kernel kernel = example.kernel("vectorize items 4\nprefetch %N");
  std::set<lower::Var> neighbours;
  std::set<lower::Var> prefetched;
  lower::for_each_op(kernel.body, [&](const lower::Op& op) {
    if (const auto* prefetch = std::get_if<lower::Prefetch>(&op.node))
      prefetched.insert(prefetch->address.pointer);
  });
  for (const lower::Op& op : kernel.body) {
    if (const auto* pointer = std::get_if<lower::Pointer>(&op.node)) neighbours.insert(pointer->result);
  }
  CHECK(std::ranges::count_if(neighbours, [&](lower::Var face) { return prefetched.contains(face); }) ==
        2 * 4);
}

TEST_CASE("an item that does not take a branch needs no pointer for it") {
  const Example example(R"(
!x = memref<f64x5>
define @f(%C: group<memref<i32>,distance<1>>, %X: group<!x,pointers>, %Y: group<!x,pointers>, %all: i32) {
  %c = get_work_item %C : group<memref<i32>,distance<1>>
  %flag = load %c[] : memref<i32>
  %takes = cmp ne %flag, 0 : i32
  %runs = cmp ne %all, 0 : i32
  if %runs {
    if %takes {
      %x = get_work_item %X : group<!x,pointers>
      %y = get_work_item %Y : group<!x,pointers>
      axpby {i to i}, 2.0, %x, 1.0, %y : !x to !x
    }
  }
})");
  KernelBatch batch(compiler_with("-O1 -march=native"));
  batch.add(example.kernel("vectorize items 4\nprefetch %C %X %Y"), example.function());
  batch.compile();
  const runtime::LoadedKernel kernel(batch.binary(0));

  std::array<std::int32_t, 7> flags{0, 1, 0, 0, 0, 0, 1};
  std::array<double, 5> x{1, 2, 3, 4, 5};
  std::array<std::array<double, 5>, 2> y{{{10, 20, 30, 40, 50}, {0, 0, 0, 0, 1}}};
  std::array<double*, 7> xs{};
  std::array<double*, 7> ys{};
  std::int32_t all = 0;
  const std::array<void*, 4> arguments{flags.data(), xs.data(), ys.data(), &all};
  REQUIRE(kernel.entry()(0, 7, arguments.data()) == 0);
  all = 1;
  xs[1] = xs[6] = x.data();
  ys[1] = y[0].data();
  ys[6] = y[1].data();
  REQUIRE(kernel.entry()(0, 7, arguments.data()) == 0);
  CHECK(y[0] == std::array<double, 5>{12, 24, 36, 48, 60});
  CHECK(y[1] == std::array<double, 5>{2, 4, 6, 8, 11});
}

}  // namespace
}  // namespace tensir::conformance
