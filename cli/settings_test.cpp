// --set, as a user gives it.
#include "runtime/process.h"
#include "runtime/test_support.h"

namespace tensir::cli {

TEST_CASE("each command takes --set, and no instance gets the kernel of another") {
  const runtime::testing::Folder folder;
  const std::string program = folder.file("family.tir", R"(param $N = 1 param $T = f64
constant @K : memref<$T x 2> = [$N, (6 / $N)]
define @f(%y: memref<$T x 2>) { axpby {i to i}, 1, @K, %y })");
  const auto run = [&](const char* setting) {
    return runtime::run_process({TENSIR_PROGRAM, "run", "--set", setting, program, "--backend", "cpu"})
        .output;
  };
  CHECK(runtime::testing::contains(run("N=2"), "f64x2 = 2 3"));
  CHECK(runtime::testing::contains(run("N=3"), "f64x2 = 3 2"));
  for (const std::string name : {"check", "fmt", "run", "lower", "emit", "tune", "inject"}) {
    std::vector<std::string> command{TENSIR_PROGRAM, name, program, "--set", "T=f32", "--set", "N=0"};
    if (name == "emit" || name == "tune") command.insert(command.end(), {"-o", folder.path() / "out"});
    const runtime::ProcessResult result = runtime::run_process(command);
    INFO(name << ": " << result.errors);
    CHECK(result.exit_status == 1);
    CHECK(runtime::testing::contains(result.errors,
                                     "family.tir:2:38: error: this divides by zero (with $N = 0, $T = f32)"));
  }
}

}  // namespace tensir::cli
