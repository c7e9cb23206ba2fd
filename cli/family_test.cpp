// Families of instances, as a user emits, tunes and calls them.
#include "ir/files.h"
#include "runtime/process.h"
#include "runtime/test_support.h"

namespace tensir::cli {
namespace {

using runtime::testing::contains;

// Y = a X + P, for the first P entries of each item.
const char* const shifting = R"(param $P = 1
param $Q = $P + 1
param $T = f64
define @shift(%a: $T, %X: group<memref<$T x $P>,pointers>, %Y: group<memref<$T x $P,strided<2>>,distance<(2 * $Q)>>) {
  %x = get_work_item %X
  %y = get_work_item %Y
  apply {i to i}, %x, %y (%entry) { yield %a * %entry + $P }
})";

// Runs shell commands in a folder that holds a.tir.
struct FamilyFolder : runtime::testing::Folder {
  explicit FamilyFolder(const std::string& program = shifting) { (void)file("a.tir", program); }

  [[nodiscard]] auto run(const std::string& commands) const {
    return runtime::run_process(
        {"sh", "-ec", R"(cd "$1"; tensir() { "$0" "$@"; }; )" + commands, TENSIR_PROGRAM, path()});
  }
  void require(const std::string& commands) const {
    const auto result = run(commands);
    INFO(commands << "\n" << result.errors);
    REQUIRE(result.exit_status == 0);
  }
  [[nodiscard]] bool has(const char* name) const { return std::filesystem::exists(path() / name); }
};

}  // namespace

TEST_CASE("family: C and Fortran find, list, describe and call the instances") {
  const FamilyFolder folder;
  folder.require(
      "tensir emit a.tir --set P=2,3 --set T=f32,f64 --fortran -o .\n"
      "c++ -Wall -Wextra -Werror -c shift.cpp shift_P2_Tf32.cpp shift_P2_Tf64.cpp shift_P3_Tf32.cpp "
      "shift_P3_Tf64.cpp");
  (void)folder.file("main.c", R"(#define Q 7
#include "shift.h"
#undef Q
#include <assert.h>
int main(void) {
  const double x[] = {1, 2, 3};
  const float narrow_x[] = {1, 2, 3};
  const double* xs[] = {x};
  const float* narrow_xs[] = {narrow_x};
  double y[8] = {0};
  float narrow_y[8] = {0};
  const tensir_shift_Tf64_instance* typed = tensir_shift_Tf64_find(3);
  int (*run)(int64_t, int64_t, double, const double* const*, double*) = typed->run;
  assert(run == tensir_shift_P3_Tf64 && run(0, 1, 10, xs, y) == 0 && y[0] == 13 && y[4] == 33);
  assert(typed->P == 3 && typed->Q == 4 && strcmp(typed->T, "f64") == 0);
  const struct TensirArgument* out = &typed->args.Y;
  assert(out->order == 1 && out->extents[0] == 3 && out->strides[0] == 2 && out->span == 5 && out->distance == 8);
  assert(out->written && !typed->args.X.written && strcmp(typed->args.a_.layout, "scalar") == 0);

  const tensir_shift_instance* any = tensir_shift_find(2, "f32");
  assert(any->with_threads(0, 0, 0, 1, 0.5, narrow_xs, narrow_y) == 0);
  assert(narrow_y[0] == 2.5f && narrow_y[2] == 3 && narrow_y[4] == 0);
  assert(!tensir_shift_find(4, "f32") && !tensir_shift_find(2, "i32") && !tensir_shift_find(2, 0));
  assert(tensir_shift_count == 4 && tensir_shift_Tf32_count == 2 && tensir_shift_at(0) == any);
  assert(tensir_shift_at(3)->P == 3 && !tensir_shift_at(4) && !tensir_shift_at(-1));
  return 0;
})");
  folder.require("cc -std=c99 -Wall -Wextra -Wpedantic -Werror main.c shift*.o -o app; ./app");

  if (folder.run("command -v gfortran").exit_status != 0) return;
  (void)folder.file("main.f90", R"(use, intrinsic :: iso_c_binding
use shift_mod
implicit none
real(c_float), target :: x(3) = [1, 2, 3]
real(c_float) :: y(8) = 0
type(tensir_shift_Tf32_instance) :: typed
type(tensir_shift_instance) :: any
typed = tensir_shift_Tf32_find(3)
if (typed%run(0_8, 1_8, 10.0, [c_loc(x)], y) /= 0 .or. y(5) /= 33) error stop 1
if (typed%Q /= 4 .or. typed%args%Y%strides(1) /= 2 .or. typed%args%Y%layout /= 'distance') error stop 2
if (tensir_shift_P2_Tf32(0_8, 1_8, 1.0, [c_loc(x)], y) /= 0 .or. y(3) /= 4) error stop 3
any = tensir_shift_at(1)
if (any%T /= 'f32' .or. any%run(0_8, 1_8, 2d0, [c_loc(x)], y) /= 0 .or. y(3) /= 6) error stop 4
any = tensir_shift_find(5, 'f32')
if (any%found .or. associated(any%run) .or. tensir_shift_count /= 4) error stop 5
end)");
  folder.require("gfortran -std=f2018 shift.f90 main.f90 shift*.o -o app; ./app");
}

TEST_CASE("family: one instance keeps the plain names, and has the lookup too") {
  const FamilyFolder folder;
  (void)folder.file("main.c", R"(#include "shift.h"
int main(void) { return tensir_shift_find(3)->run != tensir_shift || tensir_shift_find(2); })");
  folder.require("tensir emit a.tir --set P=3 -o .; c++ -c shift.cpp; cc main.c shift.o -o app; ./app");
  CHECK(!folder.has("shift_P3.cpp"));
}

TEST_CASE("family: bad lists are refused, and an error names its instance") {
  const FamilyFolder folder;
  const auto [flags, message] = GENERATE(table<std::string, std::string>({
      {"--set P=2,3,2", "has the value '2' twice"},
      {"--set P=2,,3", "a value is missing"},
      {"--set P=2,3 --set R=1,2", "there is no parameter 'R'"},
      {"--set P=2,f32", "cannot be set to 'f32'"},
      {"--set P=$(seq -s, 40) --set Q=$(seq -s, 40)", "more than 1024 instances"},
      {"--set P=2,0,3 --set T=f32", "$P = 0, $Q = 1, $T = f32"},
      {"--set P=2,3 --schedule a.tir", "--schedule is for one instance"},
      {"--set P=2,3 --fortran --backend kokkos", "--fortran needs a C interface"},
      {"--set P=2,3 --fortran --prefix " + std::string(60, 'x'), "longer than the 63"},
  }));
  CHECK(contains(folder.run("tensir emit a.tir -o out " + flags).errors, message));
  CHECK(!folder.has("out"));
}

TEST_CASE("family: each instance is tuned into files of its own, and takes only its own schedule") {
  const FamilyFolder folder;
  folder.require("tensir tune a.tir --set T=f64 --set P=2,3 --budget 0.5 -o tuned");
  CHECK(folder.has("tuned/shift_P2_Tf64.jsonl"));
  CHECK(folder.has("tuned/shift_P3_Tf64.jsonl"));
  folder.require(
      "echo wrong >tuned/shift.schedule\n"
      "tensir emit a.tir --set P=2,3,4 --set T=f64 --schedules tuned --depfile all.d -o out\n"
      "cmp tuned/shift_P3_Tf64.cpp out/shift_P3_Tf64.cpp\n"
      "grep shift_P2_Tf64.schedule all.d\n"
      "tensir emit a.tir --set P=3 --set T=f64 --schedules tuned -o out\n"
      "cp tuned/shift_P2_Tf64.schedule tuned/shift_P3_Tf64.schedule");
  CHECK(contains(folder.run("tensir emit a.tir --set P=2,3 --set T=f64 --schedules tuned -o out").errors,
                 "in @shift with P=3 T=f64"));
}

}  // namespace tensir::cli
