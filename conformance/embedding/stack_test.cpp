// Every kernel runs on a stack of 64 KiB.
#include "conformance/embedding/support.h"
#include "lower/test_support.h"

namespace tensir::conformance::embedding {
namespace {

// Y = B X B, for matrices of this size.
std::string two_products(int size, bool has_items) {
  return fmt::format(R"(!m = memref<f64x{0}x{0}>
!g = group<!m,interleaved<8>>
define @f({1}, %B: !m) {{
{2}  %t = alloca : !m
  p: log {{ik, kj to ij}}, 1.0, %B, %x, 0.0, %t : !m, !m to !m
  q: log {{ik, kj to ij}}, 1.0, %t, %B, 0.0, %y : !m, !m to !m
}})",
                     size, has_items ? "%X: !g, %Y: !g" : "%x: !m, %y: !m",
                     has_items ? "  %x = get_work_item %X : !g\n  %y = get_work_item %Y : !g\n" : "");
}

void check_on_small_stacks(const std::string& program, const std::string& steps,
                           const std::string& compiler) {
  const Folder folder;
  const lower::testing::Example example(program);
  (void)folder.file("f.tir", program);
  (void)folder.file("f.schedule", lower::to_text(example.schedule(steps)));
  run_in(folder, fmt::format(R"("$tensir" emit f.tir {} -o .
{} -Wall -Wextra -Werror -shared -fPIC f.cpp -o f.so
cc "$own/small_stacks.c" -pthread -ldl -o caller
./caller ./f.so {})",
                             steps.empty() ? "" : "--schedule f.schedule --target avx2", compiler,
                             ir::has_group(example.function()) ? "items" : ""));
}

TEST_CASE("large temporaries and copies of partial blocks stay off the stack") {
  check_on_small_stacks(two_products(32, true), "", "c++ -O3 -march=native");
}

TEST_CASE("frames that are too large for the stack get one of their own") {
  // All of %B is loaded before the loop over j.
  // All of %B is loaded before the loop over j.
  const std::string hoisting =
      "vectorize p i\ntile p j 24\nparallel p j24\nregisters p i=48\nunroll p k\nhoist p j\n";
  for (const std::string& compiler : installed_compilers()) {
    check_on_small_stacks(two_products(48, false), hoisting, compiler + " -O0 -march=native");
    check_on_small_stacks(two_products(32, true), "", compiler + " -O0 -march=native");
  }
}

}  // namespace
}  // namespace tensir::conformance::embedding
