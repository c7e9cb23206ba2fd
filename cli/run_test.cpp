// `tensir run`, as a user runs it.
#include "interp/test_support.h"
#include "ir/files.h"
#include "ir/npy.h"
#include "runtime/process.h"
#include "runtime/test_support.h"

namespace tensir::cli {
namespace {

using interp::testing::tensor;
using runtime::ProcessResult;
using runtime::testing::contains;

constexpr const char* program_text = R"(!g = group<memref<f32x2>,interleaved<4>>
define @f(%dt: f64, %X: !g, %Y: !g) {
  %x = get_work_item %X : !g
  %y = get_work_item %Y : !g
  axpby {i to i}, %dt, %x, 1.0, %y : memref<f32x2> to memref<f32x2>
}
define @pick(%n: i32, %A: memref<f64x2>, %R: memref<f64>) {
  %a = load %A[i32 %n] : memref<f64x2>
  %root = sqrt %a : f64
  apply {to _}, %R : to memref<f64> () { yield %root }
}
)";

struct Project {
  runtime::testing::Folder folder;
  std::string program = folder.file("a program.tir", program_text);
  std::string x = folder.file("x.npy", ir::to_npy(tensor({2, 3}, {1, -2, 3, -4, 5, -6})));
  std::string pair = folder.file("pair.npy", ir::to_npy(tensor({2}, {4, -9})));
  std::string out = folder.file("out.npy", "earlier");

  [[nodiscard]] ProcessResult run(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {TENSIR_PROGRAM, "run", program});
    ProcessResult result = runtime::run_process(arguments);
    UNSCOPED_INFO(result.errors);
    return result;
  }
};

}  // namespace

TEST_CASE("run saves an argument, on either back end") {
  const Project project;
  const std::string backend = GENERATE("interp", "cpu");
  REQUIRE(project
              .run({"--func", "f", "--backend", backend, "--arg", "dt=0.5", "--arg", "X=" + project.x,
                    "--arg", "%Y=" + project.x, "--items", "2", "--out", "Y=" + project.out})
              .exit_status == 0);
  const ir::Tensor after = ir::read_npy(project.out);
  CHECK(after.scalar == ir::ScalarType::f32);
  CHECK(after.extents == std::vector<std::int64_t>{2, 3});
  const std::vector<double> wanted{1.5, -3, 4.5, -6, 5, -6};
  for (std::int64_t n = 0; n < 6; ++n) CHECK(std::get<double>(ir::entry(after, n)) == wanted[n]);
}

TEST_CASE("the items may come first in a file, and then do in the results too") {
  const Project project;
  const auto after = [&](const ir::Tensor& data, const std::string& flag) {
    const std::string file = project.folder.file("data.npy", ir::to_npy(data));
    const ProcessResult result =
        project.run({"--func", "f", "--arg", "dt=1", "--arg", "X=" + file, "--arg", "Y=" + file, "--items",
                     "1", "--out", "Y=" + project.out, flag});
    REQUIRE(result.exit_status == 0);
    return std::pair(ir::to_npy(ir::convert(ir::read_npy(project.out), ir::ScalarType::f64, "")),
                     result.errors);
  };
  const auto is = [](const ir::Tensor& data) { return std::pair(ir::to_npy(data), std::string()); };
  CHECK(after(tensor({3, 2}, {1, 2, 3, 4, 5, 6}), "--seed=1") == is(tensor({3, 2}, {2, 2, 3, 8, 5, 6})));
  const ir::Tensor square = tensor({2, 2}, {1, 2, 3, 4});
  CHECK(after(square, "--items-first") == is(tensor({2, 2}, {2, 2, 6, 4})));
  const auto [last, note] = after(square, "--seed=1");
  CHECK(last == ir::to_npy(tensor({2, 2}, {2, 4, 3, 4})));
  CHECK(contains(note, "the last mode of %X's data is taken for its items"));

  const std::string shapes = "  %dt: f64, a number\n  %X: f32, (items, 2) or (2, items)\n";
  CHECK(contains(project.run({"--func", "f", "--shapes"}).output, shapes));
  CHECK(contains(project.run({"--func", "f", "--arg", "X=" + project.pair}).errors, shapes));
}

TEST_CASE("arguments that are left out depend on the seed alone") {
  const Project project;
  const auto output = [&](const char* backend, const char* seed) {
    return project.run({"--func", "f", "--arg", "dt=1", "--backend", backend, "--seed", seed}).output;
  };
  CHECK(contains(output("interp", "1"), "%Y : f32x2x1 = "));
  CHECK(output("interp", "1") == output("cpu", "1"));
  CHECK(output("interp", "1") != output("interp", "2"));
}

TEST_CASE("run names the instruction that makes the first NaN") {
  const Project project;
  const auto output = [&](const char* n) {
    return project.run({"--func", "pick", "--arg", n, "--arg", "A=" + project.pair, "--first-nan"}).output;
  };
  CHECK(contains(output("n=1"), "a program.tir:9:3: the first NaN"));
  CHECK(contains(output("n=0"), "no instruction makes a NaN"));
  CHECK(contains(output("n=0"), "%R : f64 = 2"));
}

TEST_CASE("a Matrix Market file gives a sparse argument that would not fit in memory with its zeros") {
  Project project;
  project.program =
      project.folder.file("sparse.tir", R"(pattern @p : 100000x100000 = [(1,0), (2,0), (7,99999)]
    !a = memref<f32x100000x100000,csc<@p>>
    define @f(%A: !a, %B: !a) { axpby {ij to ij}, 2.0, %A, 0.0, %B : !a to !a })");
  const auto run_with = [&](const std::string& entry) {
    const std::string head = "%%MatrixMarket matrix coordinate real general\n100000 100000 1\n";
    return project.run({"--arg", "A=" + project.folder.file("a.mtx", head + entry)});
  };
  CHECK(contains(run_with("3 1 1.5").output, "%B : f32x100000x100000 = 0 0 3 0 0"));
  CHECK(contains(run_with("4 1 1.5").errors, "%A has a non-zero at (3, 0), outside the pattern @p"));
}

TEST_CASE("a bad argument gets a clear error, and leaves an earlier output whole") {
  const Project project;
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"pick"}, "%n of @pick is used as an index"},
      {{"pick", "--arg", "n=2"}, "[fault.index]"},
      {{"pick", "--arg", "n=0.5"}, "argument %n"},
      {{"pick", "--arg", "n"}, "NAME=VALUE"},
      {{"pick", "--arg", "n=0", "--arg", "n=1"}, "given twice"},
      {{"pick", "--arg", "n=0", "--out", "Z=z.npy"}, "has no argument %Z"},
      {{"f", "--arg", "Z=1"}, "it has %dt, %X, %Y"},
      {{"f", "--arg", "dt=0,1"}, "neither a number nor a file"},
      {{"f", "--arg", "X=missing.npy"}, "missing.npy"},
      {{"f", "--arg", "X=" + project.pair}, "%X: f32, (items, 2) or (2, items)"},
      {{"f", "--arg", "X=" + project.x, "--items", "4"}, "hold only 3"},
      {{"f", "--arg", "X=" + project.x, "--arg",
        "Y=" + project.folder.file("y.npy", ir::to_npy(tensor({2, 5}, {})))},
       "%Y has 5 items, but %X has 3"}};
  for (auto [arguments, message] : cases) {
    arguments.insert(arguments.begin(),
                     {"--out", (arguments[0] == "f" ? "Y=" : "R=") + project.out, "--func"});
    const ProcessResult result = project.run(arguments);
    CHECK(result.exit_status == 1);
    CHECK(contains(result.errors, message));
    CHECK(ir::read_file(project.out) == "earlier");
  }
}

}  // namespace tensir::cli
