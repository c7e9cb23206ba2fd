#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cfenv>
#include <cmath>
#include <numeric>

#include "runtime/test_support.h"
#include "tensir/tensir.hpp"

namespace tensir {
namespace {

namespace fs = std::filesystem;
using runtime::testing::contains;
using runtime::testing::Folder;
using runtime::testing::Setting;
using Reals = std::vector<double>;

template <class Action>
Error thrown_by(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  return Error("(no error)");
}

std::string product_with(const std::string& constant) {
  return "!v = memref<f64x2>\nconstant @K : memref<f64x2x2> = " + constant + R"(
define @times(%a: f32, %x: !v, %y: !v) { log {ik, k to i}, %a, @K, %x, 0.0, %y : memref<f64x2x2>, !v to !v })";
}

Reals result_of(const Kernel& kernel) {
  const Reals x{1, 10};
  Reals y(2);
  kernel(2, x.data(), y.data());
  return y;
}

// Y gets the item of X that N names, plus its own item of Z.
const char* const gathering = R"(!v = memref<f64x2>
define @gather(%N: group<memref<i32>,distance<1>>, %X: group<!v,distance<3>>, %Z: group<!v,interleaved<4>>,
               %Y: group<!v,pointers>) {
  %place = get_work_item %N : group<memref<i32>,distance<1>>
  %n = load %place[] : memref<i32>
  %x = get_work_item %X at i32 %n : group<!v,distance<3>>
  %z = get_work_item %Z : group<!v,interleaved<4>>
  %y = get_work_item %Y : group<!v,pointers>
  axpby {i to i}, 1.0, %x, 0.0, %y : !v to !v
  axpby {i to i}, 1.0, %z, 1.0, %y : !v to !v
})";

struct Gathering {
  std::vector<std::int32_t> n{0, 1, 0};
  Reals x{1, 2, -1, 3, 4};
  Reals z{0, 10, 20, 0, 0, 30, 40, 0};
  Reals y = Reals(4, -1);
  std::array<double*, 3> pointers{nullptr, &y[2], y.data()};
  Reals expected{21, 42, 13, 34};
};

// A cache of its own, and a compiler that counts its runs.
struct CountingCompiler {
  Folder folder;
  Setting cache{"TENSIR_CACHE_DIR", folder.path() / "the cache"};
  std::string path =
      folder.script("counting c++", R"([ "$1" = --version ] || printf x >>"$0.runs"; exec c++ "$@")");
  Setting compiler{"CXX", path};

  [[nodiscard]] std::size_t runs() const { return fs::file_size(path + ".runs"); }
};

TEST_CASE("an error comes back with its place and its rule") {
  const Error error =
      thrown_by([] { Program::parse("define @f() {\n  %t = alloca : memref<f64x0>\n}", "a:1.tir"); });
  CHECK(error.file() == "a:1.tir");
  CHECK(error.line() == 2);
  CHECK(error.column() >= 17);
  CHECK(error.rule() == "type.2");
  CHECK(contains(error.what(), "memref<f64x0>"));
  CHECK(thrown_by([] { Program::load("/no/such.tir"); }).line() == 0);

  const Program program = Program::parse(product_with("[1, 2, 3, 4]"));
  const auto refusal = [&](const Options& options) {
    return thrown_by([&] { (void)program.compile("", options); });
  };
  CHECK(refusal(Options().schedule("tensir-schedule 1\nfunction @times")).line() == 2);
  CHECK(contains(refusal(Options().set("speed", "1")).what(), "no option 'speed'"));
  CHECK(contains(refusal(Options().items(0)).what(), "takes a number from 1"));
  CHECK(contains(refusal(Options().budget(INFINITY)).what(), "inf"));
  CHECK(contains(refusal(Options().set("compiler", "tensir-no-such")).what(), "needs a C++ compiler"));
  CHECK(contains(thrown_by([&] { (void)program.compile("other"); }).what(), "it has: times"));

  tir_kernel* kernel = nullptr;
  CHECK(contains(thrown_by([&] { detail::check(tir_compile(nullptr, nullptr, nullptr, &kernel)); }).what(),
                 "NULL"));
}

TEST_CASE("the interpreter and a kernel run a range in the caller's memory") {
  const Program program = Program::parse(gathering);
  CHECK(program.functions() == std::vector<std::string>{"gather"});
  CHECK(program.function().arguments[2]->layout == 4);
  Gathering d;
  if (GENERATE(true, false)) {
    program.interpret("", Items{1, 2}, {{}, {.items = 2}}, d.n.data(), d.x.data(), d.z.data(),
                      d.pointers.data());
  } else {
    Program::parse(gathering).compile()(Items{1, 2}, d.n.data(), d.x.data(), d.z.data(), d.pointers.data());
  }
  CHECK(d.y == d.expected);
}

TEST_CASE("a fault has its place, and nothing is written") {
  const Program program = Program::parse(gathering);
  Gathering d;
  const auto fault = [&](std::int64_t first, std::int64_t items) {
    return thrown_by([&] {
      program.interpret("", Items{first, 2}, {{}, {.items = items}}, d.n.data(), d.x.data(), d.z.data(),
                        d.pointers.data());
    });
  };
  CHECK(contains(fault(1, 0).what(), "%X is read with `at`"));
  CHECK(contains(fault(-1, 2).what(), "no range"));
  CHECK(fault(0, 2).line() == 8);  // the null pointer
  d.n[2] = 2;
  CHECK(fault(1, 2).line() == 6);
  CHECK(d.y == Reals(4, -1));
}

TEST_CASE("the interpreter is told the length of a global vector") {
  const Program program = Program::parse(R"(define @f(%N: group<memref<i32x2>,distance>, %V: memref<f64x?>) {
      %n = get_work_item %N  %v = alloca : memref<f64x2>  apply {to i}, %v () { yield 1.5 }  scatter_add %v, %V[%n] })");
  const std::array nodes{2, 0, -1, 2};
  Reals v(3);
  const auto assemble = [&](std::int64_t length) {
    program.interpret("", Items{0, 2}, {{}, {.items = length}}, nodes.data(), v.data());
  };
  CHECK(contains(thrown_by([&] { assemble(0); }).what(), "has the extent '?'"));
  CHECK(thrown_by([&] { assemble(2); }).rule() == "fault.index");
  assemble(3);
  CHECK(v == Reals{1.5, 0, 3});
  program.compile()(Items{0, 2}, nodes.data(), v.data());
  CHECK(v == Reals{3, 0, 6});
}

TEST_CASE("items that are taken with an offset need their buffer") {
  const Program program = Program::parse(R"(!g = group<memref<f64>,pointers>
    define @f(%G: !g) { %g = get_work_item %G, 2 : !g  axpby {_ to _}, 2.0, %g, 0.0, %g : memref<f64> to memref<f64> })");
  Reals buffer{1, 2, 3, 4};
  std::array<double*, 1> items{&buffer[1]};
  CHECK(contains(thrown_by([&] { program.interpret("", Items{}, items.data()); }).what(), "with an offset"));
  program.interpret("", Items{}, {{.buffer = buffer.data(), .scalars = 4}}, items.data());
  CHECK(buffer == Reals{1, 2, 3, 8});
}

TEST_CASE("written items may interleave, but share no entry with any other") {
  const Program program = Program::parse(R"(!v = memref<f64x2,strided<2>>  !g = group<!v,pointers>
    define @f(%X: !g, %Y: !g) {
      %x = get_work_item %X : !g  %y = get_work_item %Y : !g  axpby {i to i}, 1.0, %x, 1.0, %y : !v to !v })");
  Reals data{1, 2, 3, 4, 10, 0, 20};
  const auto call = [&](std::array<int, 2> x, std::array<int, 2> y) {
    std::array<const double*, 2> read{&data[x[0]], &data[x[1]]};
    std::array<double*, 2> written{&data[y[0]], &data[y[1]]};
    program.interpret("", Items{0, 2}, read.data(), written.data());
  };
  call({4, 4}, {0, 1});
  CHECK(data == Reals{11, 12, 23, 24, 10, 0, 20});
  CHECK(thrown_by([&] { call({4, 4}, {0, 0}); }).rule() == "fault.alias");
  CHECK(contains(thrown_by([&] {
                   call({4, 2}, {0, 1});
                 }).what(),
                 "item 0 of %Y is written, and overlaps what work item 1 takes from %X"));
  CHECK(data == Reals{11, 12, 23, 24, 10, 0, 20});
}

TEST_CASE("a call with the wrong types is refused") {
  const Kernel kernel = Program::parse(product_with("[1, 2, 3, 4]")).compile();
  Reals y(2);
  const Reals& x = y;
  std::array<float, 2> narrow{};
  CHECK(contains(thrown_by([&] { kernel(1, narrow.data(), y.data()); }).what(), "another scalar type"));
  CHECK(contains(thrown_by([&] { kernel(1, x.data(), x.data()); }).what(),
                 "%y is memref<f64x2>, and is written"));
  CHECK(contains(thrown_by([&] { kernel(1, 2, y.data()); }).what(), "takes a pointer"));
  CHECK(contains(thrown_by([&] { kernel(Items{}, 1, x.data(), y.data()); }).what(), "takes 3 arguments"));
  CHECK(contains(thrown_by([&] { kernel(Items{-1, 1}, 1, x.data(), y.data()); }).what(), "negative"));
}

TEST_CASE("an integer that its argument cannot hold is refused") {
  const Program program = Program::parse("define @f(%a: i8, %b: u32, %c: i64, %d: u64) {}");
  const auto refusal = [&](auto... numbers) -> std::string {
    return thrown_by([&] { program.interpret("", numbers...); }).what();
  };
  CHECK(refusal(-128, UINT32_MAX, INT64_MIN, UINT64_MAX) == "(no error)");
  CHECK(refusal(127U, true, INT64_MAX, 0) == "(no error)");
  CHECK(contains(refusal(128, 0, 0, 0), "%a is i8, and cannot hold"));
  CHECK(contains(refusal(-129, 0, 0, 0), "%a"));
  CHECK(contains(refusal(0, std::int64_t{1} << 32, 0, 0), "%b"));
  CHECK(contains(refusal(0, 0, UINT64_MAX, 0), "%c"));
  CHECK(contains(refusal(0, 0, 0, -1), "%d"));
}

TEST_CASE("the caller's floating-point modes neither reach the interpreter nor change") {
  const Program program = Program::parse(product_with("[1, 0, 0, 1]"));
  const Reals x{1e-310, 1e308};
  Reals y(2);
  std::fesetround(FE_TOWARDZERO);
  feenableexcept(FE_OVERFLOW);
  program.interpret("", 2, x.data(), y.data());
  const int rounding = std::fegetround();
  std::fesetenv(FE_DFL_ENV);
  CHECK(rounding == FE_TOWARDZERO);
  CHECK(std::isinf(y[1]));
}

TEST_CASE("the cache tells matrix files apart by their values, and ignores comments") {
  const CountingCompiler box;
  const auto compile = [&](const std::string& values, const std::string& comment) {
    (void)box.folder.file("K.mtx", "%%MatrixMarket matrix array real general\n2 2\n" + values);
    return Program::load(box.folder.file("a.tir", product_with("file \"K.mtx\"") + comment)).compile();
  };
  const Kernel first = compile("1\n2\n3\n4\n", "");
  CHECK(result_of(compile("1\n2\n3\n5\n", "")) == Reals{62, 104});
  CHECK(result_of(first) == Reals{62, 84});
  CHECK(compile("1\n2\n3\n4\n", "; a remark").schedule() == first.schedule());
  CHECK(box.runs() == 2);
}

TEST_CASE("sixteen processes compile one kernel once") {
  const CountingCompiler box;
  std::array<pid_t, 16> ranks{};
  for (pid_t& rank : ranks) {
    rank = fork();
    if (rank == 0)
      _exit(result_of(Program::parse(product_with("[1, 2, 3, 4]")).compile()) == Reals{62, 84} ? 0 : 1);
  }
  for (const pid_t rank : ranks) {
    int status = -1;
    waitpid(rank, &status, 0);
    CHECK(status == 0);
  }
  CHECK(box.runs() == 1);
}

TEST_CASE("tuning gives a kernel, and a schedule that compiles to it again") {
  const CountingCompiler box;
  const Program program = Program::parse(gathering);
  CHECK(contains(thrown_by([&] { (void)program.tune("", Options().budget(1)); }).what(), "%N"));
  const Options options = Options().budget(1).data("N", {0, 1, 0}).data("X", {1, 2, 3, 4});
  CHECK(
      contains(thrown_by([&] { (void)program.tune("", Options(options).stop([] { return true; })); }).what(),
               "was stopped"));
  const Kernel tuned = program.tune("", options);
  const std::size_t runs = box.runs();
  Gathering d;
  program.compile("", Options().schedule(tuned.schedule()))(Items{1, 2}, d.n.data(), d.x.data(), d.z.data(),
                                                            d.pointers.data());
  CHECK(d.y == d.expected);
  CHECK(box.runs() == runs);
}

}  // namespace
}  // namespace tensir
