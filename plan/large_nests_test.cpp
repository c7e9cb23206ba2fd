// How large operands and spectral elements are planned. Their results are tested in conformance/.
#include <fmt/format.h>

#include <map>
#include <set>

#include "ir/testing.h"
#include "lower/test_support.h"
#include "lower/vector/lane_pieces.h"
#include "lower/vector/vector_walk.h"
#include "plan/planner.h"

namespace tensir::lower::testing {
namespace {

struct Contraction {
  std::array<std::string, 3> indices;
  std::map<char, std::int64_t> extents;

  [[nodiscard]] std::string text(std::int64_t scale) const {
    std::array<std::string, 3> types;
    for (std::size_t i = 0; i < types.size(); ++i) {
      for (const char index : indices.at(i))
        types.at(i) += fmt::format("x{}", extents.at(index) * (extents.at(index) > 20 ? scale : 1));
    }
    return fmt::format(R"(!A = memref<f64{0}>  !B = memref<f64{1}>  !C = memref<f64{2}>
      define @f(%A: !A, %B: !B, %C: !C) {{
        log {{{3}, {4} to {5}}}, 2.0, %A, %B, 0.0, %C : !A, !B to !C
        log {{{3}, {4} to {5}}}, 1.0, %A, %B, 1.0, %C : !A, !B to !C
      }})",
                       types[0], types[1], types[2], indices[0], indices[1], indices[2]);
  }
};

template <class Node, class Test>
std::int64_t count_where(const Kernel& kernel, Test&& test) {
  std::int64_t count = 0;
  for_each_op(kernel.body, [&](const Op& op) {
    const auto* node = std::get_if<Node>(&op.node);
    count += node != nullptr && test(*node) ? 1 : 0;
  });
  return count;
}

Kernel planned_kernel(const Example& example, const std::string& target_name) {
  const Target& target = find_target(target_name);
  return lower(example.module, example.function(),
               plan::default_schedule(example.module, example.function(), target), target);
}

TEST_CASE("a large product needs little memory and little code, and threads can share it") {
  const Contraction contraction =
      GENERATE(Contraction{{"ik", "kj", "ij"}, {{'i', 1021}, {'j', 1031}, {'k', 1013}}},
               Contraction{{"ki", "jk", "ji"}, {{'i', 5003}, {'j', 9}, {'k', 2003}}},
               Contraction{{"ki", "k", "i"}, {{'i', 2003}, {'k', 3001}}},
               Contraction{{"bik", "bkj", "bij"}, {{'b', 101}, {'i', 37}, {'j', 41}, {'k', 43}}},
               Contraction{{"aebf", "dfce", "abcd"},
                           {{'a', 31}, {'b', 29}, {'c', 37}, {'d', 23}, {'e', 31}, {'f', 37}}});
  const std::int64_t scale = GENERATE(1, 11);
  const Example example(contraction.text(scale));
  INFO(contraction.text(scale));
  const Kernel kernel = planned_kernel(example, scale == 1 ? "avx512" : "avx2");
  CHECK(kernel.workspace_bytes < 8 << 20);
  CHECK(op_count(kernel.body) < 60'000);
  CHECK(count_where<For>(kernel, [](const For& loop) { return loop.parallel; }) >= 2);
}

TEST_CASE("one parallel loop has the partial block too") {
  const Example example(R"(!x = memref<f64x1000>
    define @f(%x: !x, %y: !x) { axpby {i to i}, 2.0, %x, 1.0, %y : !x to !x })");
  const Kernel kernel = example.kernel("vectorize %y i\ntile %y i 128\nparallel %y i128");
  CHECK(count_where<For>(kernel, [](const For& loop) { return loop.parallel; }) == 1);
  CHECK(count_where<For>(kernel, [](const For& loop) { return loop.parallel && loop.end == 8; }) == 1);
}

TEST_CASE("turned tiles are transposed in registers, not gathered") {
  const std::string type = GENERATE("f64", "f32", "i16", "i8");
  const int tiles = GENERATE(2, 64);
  const Example example(fmt::format(R"(!plain = memref<{0}x{1}x{1}>  !tiled = memref<{0}x32x32x{2}x{2}>
    define @f(%A: !plain, %T: !tiled, %B: !plain) {{
      pack dims<1,0> tiles<32,32>, %A, %T : !plain to !tiled
      unpack dims<1,0> tiles<32,32>, %T, %B : !tiled to !plain
    }})",
                                    type, 32 * tiles, tiles));
  INFO(type << ", " << tiles << " tiles");
  const Kernel kernel = planned_kernel(example, "avx2");
  const auto moves_scalars = [](const auto& access) {
    return access.type.lanes == 1 ||
           (access.lanes.kind == Lanes::Kind::scattered && lanes_in_piece(access.lanes, access.type) == 1);
  };
  CHECK(count_where<Shuffle>(kernel, [](const Shuffle&) { return true; }) > 0);
  CHECK(count_where<Load>(kernel, moves_scalars) == 0);
  CHECK(count_where<Store>(kernel, moves_scalars) == 0);
}

TEST_CASE("a loop that looks ahead prefetches each line once") {
  const Example example(R"(!x = memref<f64x1024>
    define @f(%x: !x, %y: !x) { axpby {i to i}, 2.0, %x, 1.0, %y : !x to !x })");
  const Kernel kernel = example.kernel("vectorize %y i\nregisters %y i=16\nlookahead %y i 3");
  std::multiset<std::int64_t> lines;
  count_where<Prefetch>(
      kernel, [&](const Prefetch& prefetch) { return *lines.insert(prefetch.address.bytes.offset / 64); });
  CHECK(lines == std::multiset<std::int64_t>{6, 6, 7, 7});
}

TEST_CASE("entry-wise nests that are fused to their tiles load each value once") {
  const Example example(R"(!x = memref<f64x64>
    define @f(%a: !x, %b: !x, %y: !x, %z: !x) {
      %t = alloca : !x
      product {i, i to i}, 1.0, %a, %b, 0.0, %t : !x, !x to !x
      product {i, i to i}, 1.0, %t, %a, 0.0, %y : !x, !x to !x
      product {i, i to i}, 1.0, %t, %b, 0.0, %z : !x, !x to !x
    })");
  const auto loads = [](const Kernel& kernel) {
    return count_where<Load>(kernel, [](const Load&) { return true; });
  };
  CHECK(loads(example.kernel("")) == 6);
  CHECK(loads(planned_kernel(example, "avx2")) == 2);
}

}  // namespace
}  // namespace tensir::lower::testing
