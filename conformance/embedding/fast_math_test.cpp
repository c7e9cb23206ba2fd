// A kernel keeps its meaning under -ffast-math and its parts.
#include "backends/cpu.h"
#include "conformance/embedding/support.h"
#include "lower/test_support.h"

namespace tensir::conformance::embedding {
namespace {

// Each of these has another result once NaNs, infinities, the sign of zero or the rounding are disregarded.
const Words fragile{"%c = cmp ne %a, %a : T\n%r = select %c, 0.0, %a : T",
                    "%c = cmp eq %a, %b : T\n%r = select %c, 1.0, 2.0 : T",
                    "%c = cmp eq %a, inf : T\n%r = select %c, nan, %b : T",
                    "%c = cmp lt %a, %b : T\n%d = not %c\n%r = select %d, %a, %b : T",
                    "%r = min %a, %b : T",
                    "%r = add %a, 0.0 : T",
                    "%r = mul %a, 0.0 : T",
                    "%r = sub %a, %a : T",
                    "%s = sub %a, %b : T\n%r = neg %s : T",
                    "%s = add %a, %b : T\n%r = sub %s, %b : T",
                    "%r = div %a, 3.0 : T",
                    "%r = div %a, %b : T",
                    "%r = sqrt %a : T",
                    "%r = pow %a, 0.5 : T",
                    "%s = log %a : T\n%r = exp %s : T"};

std::string fragile_program(const std::string& type) {
  std::string text =
      fmt::format("!v = memref<{0}x64>\n!y = memref<{0}x64x{1}>\ndefine @f(%x: !v, %z: !v, %y: !y) {{\n",
                  type, fragile.size());
  for (std::size_t n = 0; n < fragile.size(); ++n) {
    std::string body = fragile[n];
    for (std::size_t at = 0; (at = body.find('T')) != std::string::npos;) body.replace(at, 1, type);
    text += fmt::format(
        "%y{0} = subview %y[:, {0}] : !y to !v\n"
        "n{0}: apply {{i, i to i}}, %x, %z, %y{0} : !v, !v to !v (%a: {1}, %b: {1}) {{\n{2}\nyield %r\n}}\n",
        n, type, body);
  }
  return text + "}";
}

// Prints the results for all pairs of eight values.
constexpr const char* printer = R"(#include <math.h>
#include <stdio.h>
#define PRINT(f, T) { int f(T*, T*, T*); const T v[] = {NAN, INFINITY, -INFINITY, 0.0, -0.0, 5, -0.7, 1e30}; \
  T x[64], z[64], y[64 * RESULTS]; for (int i = 0; i < 64; ++i) x[i] = v[i % 8], z[i] = v[i / 8]; \
  f(x, z, y); for (int i = 0; i < 64 * RESULTS; ++i) printf(#f " %d %a\n", i, isnan(y[i]) ? NAN : y[i]); }
int main(void) { PRINT(tensir_f32, float) PRINT(tensir_f64, double) PRINT(tensir_f32v, float) PRINT(tensir_f64v, double) }
)";

TEST_CASE("flags for fast math change no result, or the source says why it does not compile") {
  const Folder folder;
  std::string vectorized;
  for (std::size_t n = 0; n < fragile.size(); ++n) vectorized += fmt::format("vectorize n{} i\n", n);
  std::string source;
  for (const std::string type : {"f32", "f64"}) {
    for (const std::string& steps : {std::string(), vectorized}) {
      lower::Kernel kernel = lower::testing::Example(fragile_program(type)).kernel(steps);
      kernel.name = type + (steps.empty() ? "" : "v");
      source += backends::emit_cpu(kernel).source;
    }
  }
  (void)folder.file("f.cpp", source);
  (void)folder.file("main.c", printer);
  run_in(folder, fmt::format("cc -DRESULTS={} -c main.c", fragile.size()));
  for (const std::string& compiler : installed_compilers()) {
    const auto results_with = [&](const std::string& flags, const std::string& file) {
      return fmt::format("{} -march=native {} -c f.cpp 2>errors && cc main.o f.o -lm && ./a.out >{}",
                         compiler, flags, file);
    };
    run_in(folder, results_with("-O3", "exact"));
    CHECK(contains(run_in(folder, "head -n 1 exact"), "tensir_f32 0 0x0p+0"));
    for (const char* flags :
         {"-O3 -ffast-math", "-Ofast", "-O2 -ffinite-math-only", "-O2 -funsafe-math-optimizations"}) {
      const std::string refusal =
          compiler == "g++" ? "cat errors; false" : "grep -q 'add -fno-fast-math' errors";
      run_in(folder,
             fmt::format("if {}; then diff exact fast; else {}; fi", results_with(flags, "fast"), refusal));
    }
  }
}

}  // namespace
}  // namespace tensir::conformance::embedding
