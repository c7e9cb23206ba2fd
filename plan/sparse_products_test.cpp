// The default schedule of a product with a large sparse matrix gives code that is quick to compile.
#include <fmt/format.h>

#include <functional>
#include <random>

#include "ir/parser.h"
#include "ir/testing.h"
#include "lower/device/find_race.h"
#include "lower/lower.h"
#include "lower/lower_for_device.h"
#include "lower/vector/vector_walk.h"
#include "plan/device/planner.h"
#include "plan/planner.h"

namespace tensir::plan {
namespace {

struct SparseMatrix {
  int size = 0;
  std::function<bool(int row, int column)> has_entry;
};

// From the nodes of a hexahedron to its faces, two of which lie across each direction.
const SparseMatrix hexahedron_faces{
    216, [](int row, int column) {
      const std::array<int, 3> across{column / 6, column % 6 + column / 36 * 6, column % 36};
      return across.at(row / 72) == row % 36;
    }};

SparseMatrix scattered(int size, unsigned percent) {
  return {size, [=, random = std::minstd_rand()](int, int) mutable { return random() % 100 < percent; }};
}

// `operands` multiply the constant @A with %B into %C.
ir::Module product_with(const SparseMatrix& matrix, const std::string& dense_type,
                        const std::string& operands) {
  std::vector<std::string> lines;
  for (int n = 0; n < matrix.size * matrix.size; ++n) {
    if (matrix.has_entry(n % matrix.size, n / matrix.size))
      lines.push_back(fmt::format("{} {} {}", n % matrix.size + 1, n / matrix.size + 1, 2 + n % 97));
  }
  const auto file = [&](const std::filesystem::path&) {
    return fmt::format("%%MatrixMarket matrix coordinate real general\n{0} {0} {1}\n{2}", matrix.size,
                       lines.size(), fmt::join(lines, "\n"));
  };
  return ir::parse_module({"product.tir", fmt::format(R"(
    !a = memref<f64x{0}x{0}>
    !b = memref<f64x{1}>
    constant @A : !a = file "a"
    define @f(%B: !b, %C: !b) {{ log {2} to !b }})",
                                                      matrix.size, dense_type, operands)},
                          {}, file);
}

const std::string from_the_left = "{ik, kj to ij}, 1.0, @A, %B, 0.0, %C : !a, !b";
const std::string from_the_right = "{ik, kj to ij}, 1.0, %B, @A, 0.0, %C : !b, !a";

Kernel kernel_for(const ir::Module& module, const std::string& target_name) {
  const Target& target = find_target(target_name);
  const ir::Function& function = module.functions[0];
  return lower::lower(module, function, default_schedule(module, function, target), target);
}

TEST_CASE("vectors run along the dense index of a product with a thin matrix") {
  const Kernel kernel =
      GENERATE(true, false)
          ? kernel_for(product_with(hexahedron_faces, "216x48,strided<48,1>", from_the_left), "avx512")
          : kernel_for(product_with(hexahedron_faces, "48x216", from_the_right), "neon");
  CHECK(executed_flops(kernel) <= 2.0 * 6 * 216 * 48);
  CHECK(op_count(kernel.body) < 3000);
}

TEST_CASE("rows with the same columns share a tile, and so their loads") {
  const Kernel kernel =
      kernel_for(product_with(hexahedron_faces, "216x48,strided<48,1>", from_the_left), "avx512");
  int loads = 0;
  int products = 0;
  for_each_op(kernel.body, [&](const Op& op) {
    const auto* load = std::get_if<Load>(&op.node);
    loads += load != nullptr && load->type.lanes > 1 && load->lanes.kind == Lanes::Kind::adjacent ? 1 : 0;
    products += std::holds_alternative<Accumulate>(op.node) ? 1 : 0;
  });
  // A tile of one row has a load for each product.
  CHECK(loads < 0.65 * products);
}

TEST_CASE("a large sparse matrix is not written out in full") {
  CHECK(op_count(kernel_for(product_with(scattered(200, 5), "200x24", from_the_left), "avx2").body) < 5000);
  CHECK(op_count(kernel_for(product_with(scattered(300, 10), "300x1", from_the_left), "sse2").body) < 5000);
}

TEST_CASE("on a device, the rows of a large sparse matrix share their code") {
  const ir::Module module = product_with(scattered(300, 10), "300x8", from_the_left);
  const ir::Function& function = module.functions[0];
  const Schedule plain{function.name, fingerprint_of(module, function)};
  const DeviceKernel kernel = lower_for_device(module, function, with_device_part(plain, module, function));
  std::int64_t ops = 0;
  std::int64_t tasks = 0;
  for_each_device_op(kernel.body, [&](const DeviceOp& op) {
    const auto* set = std::get_if<Tasks>(&op.node);
    if (set == nullptr) return;
    ops += op_count(set->body);
    std::int64_t count = 1;
    for (const Tasks::Dimension& dimension : set->dimensions) count *= dimension.count;
    tasks += count;
  });
  CHECK(ops < 1000);
  CHECK(tasks == 300 * 8);
  CHECK(!find_race(kernel));
}

}  // namespace
}  // namespace tensir::plan
