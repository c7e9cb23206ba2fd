// Kernels whose names meet each other's, or a program's macros.
#include "conformance/embedding/support.h"

namespace tensir::conformance::embedding {
namespace {

// Two functions @volume that differ in nothing but a constant's value, and a C function that calls each.
void write_two_volumes(const Folder& folder) {
  for (const auto& [name, value] : {std::pair("a", 2), std::pair("b", 3)}) {
    (void)folder.file(fmt::format("{}.tir", name), fmt::format(R"(!v = memref<f64x1>
constant @K : !v = [{}]
define @volume(%y: !v) {{ axpby {{i to i}}, 1.0, @K, 0.0, %y : !v to !v }})",
                                                               value));
    const std::string call =
        fmt::format("int from_{}(void) {{ double y; tensir_volume(&y); return (int)y; }}\n", name);
    (void)folder.file(fmt::format("with_header_{}.c", name),
                      fmt::format("#include \"{}/volume.h\"\n{}", name, call));
    // As a Fortran interface declares it.
    (void)folder.file(fmt::format("by_hand_{}.c", name), "int tensir_volume(double*);\n" + call);
  }
  (void)folder.file(
      "main.c",
      "int from_a(void), from_b(void);\nint main(void) { return from_a() != 2 || from_b() != 3; }\n");
}

void check_names_clash(const std::string& output) {
  CHECK(contains(output, "tensir_volume"));
  CHECK(contains(output, "PREFIX"));
}

TEST_CASE("two kernels of one name are told apart, or do not link") {
  const Folder folder;
  write_two_volumes(folder);
  run_in(folder, R"(for k in a b; do
  "$tensir" emit $k.tir -o $k
  c++ -O2 -fPIC -c $k/volume.cpp -o $k.o
  ar rcs lib$k.a $k.o
  cc -shared $k.o -o $k.so
  cc -shared -fPIC by_hand_$k.c $k.o -o own_$k.so
done)");
  check_names_clash(run_in(folder, "cc main.c with_header_?.c liba.a libb.a", false));
  check_names_clash(run_in(folder, "cc main.c by_hand_?.c a.o b.o", false));
  check_names_clash(run_in(folder, "cc -fsyntax-only -include a/volume.h -include b/volume.h main.c", false));
  run_in(folder, "cc -fsyntax-only -include a/volume.h -include a/volume.h main.c");
  run_in(folder, "cc main.c with_header_?.c ./a.so ./b.so; ./a.out");
  run_in(folder, "cc main.c with_header_?.c liba.a ./b.so; ./a.out");
  run_in(folder, "cc main.c ./own_a.so ./own_b.so; ./a.out");
  CHECK(contains(run_in(folder, "cc main.c with_header_?.c liba.a", false), "tensir_volume"));
}

TEST_CASE("a header fits its function's kernel for any target, also in the same file") {
  const Folder folder;
  write_two_volumes(folder);
  run_in(
      folder,
      R"("$tensir" emit a.tir --target avx512 -o a; "$tensir" emit a.tir --target sse2 -o other; cmp a/volume.h other/volume.h)");
  for (const std::string& compiler : installed_compilers())
    run_in(folder, compiler + " -Wall -Wextra -Werror -c -include a/volume.h other/volume.cpp");
}

TEST_CASE("two CMake targets with one kernel name do not link, even without their headers") {
  const Folder folder;
  write_two_volumes(folder);
  (void)folder.file("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
project(clash LANGUAGES C CXX)
include("$ENV{own}/../../cmake/tensirKernels.cmake")
set(TENSIR_EXECUTABLE "$ENV{tensir}")
foreach(k a b)
  tensir_add_kernels(${k} ${k}.tir)
  add_library(calls_${k} STATIC by_hand_${k}.c)
  target_link_libraries(calls_${k} PRIVATE ${k})
endforeach()
add_executable(app main.c)
target_link_libraries(app PRIVATE calls_a calls_b)
)");
  run_in(folder, "'" TENSIR_CMAKE "' -B build");
  CHECK(contains(run_in(folder, "'" TENSIR_CMAKE "' --build build", false),
                 "tensir_volume_is_defined_twice__give_each_a_PREFIX"));
}

TEST_CASE("an argument may have the name of a macro or a keyword") {
  const Folder folder;
  std::string arguments = "%0: f64";
  for (const char* name :
       {"PRId64", "L_tmpnam", "M_PIl", "None", "I", "class", "errno", "count", "a1", "Kokkos"})
    arguments += fmt::format(", %{}: group<memref<f64x2>,distance<2>>", name);
  (void)folder.file("f.tir", "define @f(" + arguments + ") {}");
  (void)folder.file("macros.h",
                    "#include <complex.h>\n#include <errno.h>\n#include <inttypes.h>\n#include <math.h>\n"
                    "#include <stdio.h>\n#define None 0L\n#define arg_None 0L\n#define I_ 0\n");
  run_in(folder, R"("$tensir" emit f.tir -o .
cc -std=c99 -pedantic -Wall -Werror -fsyntax-only -include macros.h -x c f.h
c++ -Wall -Werror -fsyntax-only -include macros.h -include f.h f.cpp)");
}

}  // namespace
}  // namespace tensir::conformance::embedding
