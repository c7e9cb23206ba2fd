#include "interp/sample.h"

#include <algorithm>
#include <functional>

#include "interp/test_support.h"
#include "ir/testing.h"

namespace tensir::interp {
namespace {

using testing::data;
using testing::module_from;

bool mentions(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

// C += A B on 100 x 90 entries, in a result with two rows of padding.
struct Product {
  static constexpr int rows = 100;
  static constexpr int columns = 90;
  static constexpr int depth = 64;
  static constexpr int stride = 102;
  using Skips = std::function<bool(int i, int j, int k)>;

  // Kernels that add in different orders round differently.
  ir::Call result(bool backwards, const Skips& skips = {}) const {
    ir::Call after = call;
    for (int j = 0; j < columns; ++j) {
      for (int i = 0; i < rows; ++i) {
        for (int step = 0; step < depth; ++step) {
          const int k = backwards ? depth - 1 - step : step;
          if (skips && skips(i, j, k)) continue;
          data<double>(after, 2)[i + stride * j] +=
              data<double>(after, 0)[i + rows * k] * data<double>(after, 1)[k + depth * j];
        }
      }
    }
    return after;
  }

  [[nodiscard]] bool is_sampled(int i, int j) const {
    return std::ranges::count(sample.entries()[2], i + stride * j, &WrittenEntry::position) > 0;
  }

  ir::Module module = module_from(R"(!a = memref<f64x100x64>
!b = memref<f64x64x90>
!c = memref<f64x100x90,strided<1,102>>
define @f(%A: !a, %B: !b, %C: !c) { log {ik, kj to ij}, 1.0, %A, %B, 1.0, %C : !a, !b to !c })");
  ir::Call call = plain_call(module.functions[0], {}, 1);
  Sample sample{module, module.functions[0], call, {}};
};

TEST_CASE("a sample holds every row and column, on both borders too, and little else") {
  const Product product;
  for (int i = 0; i < Product::rows; ++i) CHECK((product.is_sampled(i, 0) && product.is_sampled(i, 89)));
  for (int j = 0; j < Product::columns; ++j) CHECK((product.is_sampled(0, j) && product.is_sampled(99, j)));
  CHECK(product.sample.entries()[2].size() <= 3 * (Product::rows + Product::columns));
}

TEST_CASE("faults in a large result are caught") {
  Product product;
  const auto message_for = [&](const ir::Call& after) { return product.sample.judge(after).message; };
  const auto with_error = [&](int position, double error) {
    ir::Call after = product.result(true);
    data<double>(after, 2)[position] += error;
    return after;
  };
  SECTION("by the sample alone") {
    CHECK(mentions(message_for(with_error(47 + 102 * 89, 1e-11)), "entry [47, 89]"));
    CHECK(mentions(message_for(with_error(100, 1)), "must stay unchanged"));
    // A block of the sum in one column of tiles, and then a whole tile.
    CHECK_FALSE(
        message_for(product.result(true, [](int, int j, int k) { return j / 6 == 7 && k >= 48; })).empty());
    REQUIRE_FALSE(product.is_sampled(41, 37));
    CHECK(mentions(message_for(product.result(true, [](int i, int j, int) { return i == 41 && j == 37; })),
                   "entry [41, 37]"));
  }
  SECTION("by an earlier kernel") {
    CHECK(message_for(product.result(false)).empty());
    CHECK(message_for(product.result(true)).empty());
    REQUIRE_FALSE((product.is_sampled(41, 37) || product.is_sampled(58, 20)));
    CHECK(mentions(message_for(with_error(41 + 102 * 37, 1e-11)), "entry [41, 37]"));
    const auto one_term = [](int i, int j, int k) { return i == 58 && j == 20 && k == 5; };
    CHECK(mentions(message_for(product.result(true, one_term)), "entry [58, 20]"));
    CHECK(product.sample.refuted_references() == 0);
  }
  SECTION("by a later kernel") {
    const ir::Call wrong = with_error(41 + 102 * 37, 1e-11);
    CHECK(message_for(wrong).empty());
    CHECK(message_for(product.result(false)).empty());
    CHECK(product.sample.refuted_references() == 1);
    CHECK(mentions(message_for(wrong), "entry [41, 37]"));
  }
}

TEST_CASE("a sample follows a chain of dependences of any length") {
  const ir::Module module = module_from(R"(!v = memref<f64x2>
define @f(%X: !v, %Y: !v) { for i32 %n = 0 to 30000 { axpby {i to i}, 1.0, %X, 1.0, %Y : !v to !v } })");
  const Given given{{"X", testing::tensor({2}, {1, 2})}, {"Y", testing::tensor({2}, {0, 5})}};
  ir::Call call = plain_call(module.functions[0], given, 1);
  Sample sample(module, module.functions[0], call, {});
  data<double>(call, 1)[0] = 30000;
  data<double>(call, 1)[1] = 60005;
  CHECK(sample.judge(call).passed());
  data<double>(call, 1)[1] = 60003;
  CHECK_FALSE(sample.judge(call).passed());
}

TEST_CASE("a sample is refused if one entry takes too long") {
  const ir::Module module = module_from(R"(!m = memref<f64x64x64>
define @f(%A: !m, %S: memref<f64>) {
  %t = alloca : !m
  log {ik, kj to ij}, 1.0, %A, %A, 0.0, %t : !m, !m to !m
  sum {ij to _}, 1.0, %t, 0.0, %S : !m to memref<f64>
})");
  ir::Call call = plain_call(module.functions[0], {}, 1);
  CHECK_THROWS_AS(Sample(module, module.functions[0], call, {1e-3, 1e-3}), ir::Error);
  CHECK(Sample(module, module.functions[0], call, {1e-3, 1}).entries()[1].size() == 1);
}

}  // namespace
}  // namespace tensir::interp
