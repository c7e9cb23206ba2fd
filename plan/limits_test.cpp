// Programs that are too large to write out still lower to a small kernel.
#include <fmt/format.h>

#include <random>

#include "ir/parser.h"
#include "ir/testing.h"
#include "lower/lower.h"
#include "lower/vector/vector_walk.h"
#include "plan/planner.h"

namespace tensir::lower {
namespace {

Kernel default_kernel_of(const std::string& text) {
  const ir::Module module = ir::parse_module({"large.tir", text});
  const ir::Function& function = module.functions[0];
  const Target& target = find_target("avx2");
  return lower(module, function, plan::default_schedule(module, function, target), target);
}

// With about one value in 20 that is not zero.
std::string irregular_constant(const std::string& name, int size) {
  std::minstd_rand random(static_cast<unsigned char>(name[0]));
  std::vector<int> values(static_cast<std::size_t>(size) * size);
  for (int& value : values) value = random() % 20 == 0 ? 3 : 0;
  return fmt::format("constant @{0} : memref<f64x{1}x{1}> = [{2}]\n", name, size, fmt::join(values, ", "));
}

TEST_CASE("a large band matrix needs no dense copy") {
  constexpr int size = 50000;
  std::vector<std::string> entries;
  for (int i = 1; i < size; ++i) entries.push_back(fmt::format("({0},{0}), ({1},{0})", i, i - 1));
  const Kernel kernel = default_kernel_of(fmt::format(R"(
    pattern @p : {0}x{0} = [{1}]
    !A = memref<f64x{0}x{0},csc<@p>>
    !x = memref<f64x{0}>
    define @f(%A: !A, %x: !x, %y: !x) {{ log {{ik, k to i}}, 1.0, %A, %x, 0.0, %y : !A, !x to !x }})",
                                                      size, fmt::join(entries, ", ")));
  CHECK(kernel.workspace_bytes < 1024);
  CHECK(op_count(kernel.body) < 100);
  // The first product of each row is added to nothing.
  CHECK(executed_flops(kernel) == 2.0 * 2 * (size - 1) - size);
}

TEST_CASE("irregular zeros along all three axes of a product are not all written out") {
  const std::string second = GENERATE(
      "log {ik, kj to ij}, 1.0, @K, %B, 2.0, %t : !T, !T to !T\n"
      "axpby {ij to ij}, 1.0, %t, 0.0, %C : !T to !T",
      "log {ik, kj to ij}, 1.0, @K, %t, 0.0, %C : !T, !T to !T");
  const Kernel kernel = default_kernel_of(irregular_constant("K", 100) + irregular_constant("L", 100) + R"(
    !T = memref<f64x100x100>
    define @f(%B: !T, %C: !T) {
      %t = alloca : !T
      product {ij, ij to ij}, 1.0, @L, %B, 0.0, %t : !T, !T to !T
    )" + second + "}");
  // The zeros of @K still save work.
  CHECK(executed_flops(kernel) < 0.5 * 2 * 100 * 100 * 100);
  CHECK(op_count(kernel.body) < 10000);
}

}  // namespace
}  // namespace tensir::lower
