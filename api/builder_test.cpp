#include "tensir/builder.hpp"

#include "ir/testing.h"

namespace tensir {
namespace {

using Numbers = std::vector<double>;

std::string mistake_in(const Builder& builder) {
  try {
    (void)builder.finish();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

TEST_CASE("a built program has contractions, constants, patterns and groups") {
  Builder b;
  const Builder::Type vector = b.memref("f64", {2});
  const Builder::Value k = b.constant("K", b.memref("f64", {2, 2}), {1, 0.5, 0, -3});
  b.function("f");
  const Builder::Value s = b.argument("S", b.sparse("f64", 2, 2, {{0, 1}, {1, 0}}));
  const Builder::Value x = b.work_item(b.argument("X", b.distance(vector)));
  const Builder::Value total = b.work_item(b.argument("T", b.interleaved(b.memref("f64", {}), 2)));
  const Builder::Value t = b.temporary(vector);
  b.log("ik, k to i", "1.0", k, x, "0.0", t);
  b.log("ik, k to i", b.real(2), s, t, b.integer(0), x);
  b.product("i, i to i", "1", x, t, "0", t);
  b.sum("i to _", "1", t, "1", total);

  Numbers xs{2, 1, 4, 0};
  Numbers totals{0, 100};
  b.finish().interpret("f", Items{0, 2}, Numbers{10, 1}.data(), xs.data(), totals.data());
  CHECK(xs == Numbers{-4, 40, 4, 80});
  CHECK(totals == Numbers{-88, 276});
}

TEST_CASE("a built program has views, loops, branches and entrywise regions") {
  Builder b;
  b.function("f");
  const Builder::Value m = b.argument("M", b.memref("f64", {3, 2}, {2, 1}));
  const Builder::Value r = b.reshape(b.argument("R", "memref<f64x4>"), b.memref("f64", {2, 2}));
  const Builder::Value signs = b.constant("signs", b.memref("i32", {2}), {1, -1});
  const Builder::Value turned = b.permute("ij to ji", b.subview(m, {b.range(1, 3), ":"}));
  const Builder::Value i = b.begin_for(0, 2);
  const Builder::Value from = b.subview(turned, {":", i});
  const Builder::Value to = b.subview(r, {":", i});
  b.begin_if(b.scalar("not", "", {b.scalar("cmp lt", "i32", {b.load(signs, {i}), "0"})}));
  b.axpby("i to i", "1", from, "0", to);
  b.begin_else();
  const Builder::Value entry = b.begin_apply("i to i", {from, to}).at(0);
  b.end(b.scalar("fma", "f64", {entry, entry, b.scalar("cast", "f64", {i})}));
  b.end();
  b.end();
  const Builder::Values views = b.begin_apply_along_axis("[k]p to [k]p", {turned, r});
  b.instruction("axpby {p to p}, 100, " + views[0] + ", 1, " + views[1] + " : " + b.type_of(views[0]) +
                " to " + b.type_of(views[1]));
  b.end();

  Numbers result(4);
  b.finish().interpret("", Numbers{1, 2, 3, 4, 5, 6}.data(), result.data());
  CHECK(result == Numbers{303, 404, 526, 637});
}

TEST_CASE("a built program has einsums, expressions and calls, and states no operand's type") {
  Builder b;
  const Builder::Type vector = b.memref("f32", {2});
  const Builder::Value k = b.constant("K", b.memref("f32", {2, 2}), {1, 2, 3, 4});
  b.function("twice");
  b.instruction("yield 2 * " + b.argument("a", "f32"));
  b.function("f");
  const Builder::Value x = b.argument("x", vector);
  const Builder::Value y = b.argument("y", vector);
  const Builder::Value first = b.load(x, {"0"});
  const Builder::Value is_small = b.scalar("cmp lt", {first, b.value("(5)")});
  const Builder::Value root = b.value("select(" + is_small + ", sqrt(" + first + ") + 1, 0)");
  const Builder::Value factor =
      b.scalar("mul", {b.value("call @twice(" + root + ")"), b.value("load @K[1,0]")});
  CHECK(b.type_of(factor) == "f32");
  CHECK(b.type_of(b.value("subview " + x + "[0:1]")) == "memref<f32x1>");
  b.einsum("ij, jk, k to i", factor, {k, k, x}, "0", y);

  std::vector<float> xs{4, 1};
  std::vector<float> ys(2);
  b.finish().interpret("f", xs.data(), ys.data());
  CHECK(ys == std::vector<float>{12 * 43, 12 * 62});
}

TEST_CASE("a builder reports its first mistake") {
  Builder b;
  b.function("f");
  const Builder::Value x = b.argument("x", b.memref("f64", {3}));
  std::string expected;
  SECTION("in an instruction") {
    b.axpby("i to i", "1", x, "0", b.argument("y", b.memref("f64", {4})));
    expected = "<built>:2:";
  }
  SECTION("in a type") {
    b.temporary(b.memref("f64", {-1}));
    b.end();
    expected = "at least 1, not -1";
  }
  SECTION("in a name") {
    b.argument("y: f64, %z", "f64");
    expected = "a name is a letter";
  }
  SECTION("with a value of another function") {
    b.function("g");
    b.load(x, {"0"});
    expected = "no value '%x'";
  }
  SECTION("in an expression") {
    b.value(b.load(x, {"0"}) + " * " + b.argument("n", "i32"));
    expected = "%0 * %n";
  }
  SECTION("with a region") {
    b.begin_for(0, 2);
    expected = "was not ended";
  }
  INFO(mistake_in(b));
  CHECK(mistake_in(b).find(expected) != std::string::npos);
}

}  // namespace
}  // namespace tensir
