// `tensir emit`, as a user runs it.
#include "runtime/process.h"
#include "runtime/test_support.h"

namespace tensir::cli {

TEST_CASE("emit refuses a function whose name is a symbol of another's kernel") {
  const runtime::testing::Folder folder;
  const std::string program =
      folder.file("a.tir", "define @f() {}\ndefine @f_args() {}\ndefine @f_with_threads() {}\n");
  const auto emit = [&](const char* backend, const char* functions) {
    return runtime::run_process({TENSIR_PROGRAM, "emit", program, "--backend", backend, "--func", functions,
                                 "--join", "all", "-o", folder.path()});
  };
  CHECK(runtime::testing::contains(emit("cpu", "f,f_args,f_with_threads").errors, "a.tir:3:"));
  CHECK(runtime::testing::contains(emit("kokkos", "f,f_args,f_with_threads").errors, "a.tir:2:"));
  CHECK(!std::filesystem::exists(folder.path() / "all.cpp"));
  CHECK(emit("cpu", "f,f_args").exit_status == 0);
}

}  // namespace tensir::cli
