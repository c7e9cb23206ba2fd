// What the step `library` asks of each library, and that the results are right.
#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <fstream>

#include "backends/backend.h"
#include "conformance/random/kernel_batch.h"
#include "conformance/report.h"
#include "ir/testing.h"
#include "lower/test_support.h"
#include "lower/vector/vector_walk.h"
#include "plan/planner.h"
#include "runtime/packages.h"
#include "runtime/process.h"
#include "runtime/scratch_folder.h"

namespace tensir::conformance {
namespace {

using lower::testing::error_of;
using lower::testing::Example;
using Texts = std::vector<std::string>;

bool has_part(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

bool is_installed(const std::string& library) {
  const std::string missing = error_of([&] { runtime::with_packages({}, {library}); });
  if (!missing.empty()) WARN("skipped: " << missing);
  return missing.empty();
}

Example product_of(const std::string& map, const std::array<std::string, 3>& shapes,
                   const std::string& alpha = "1.0", const std::string& beta = "1.0") {
  return Example(fmt::format(R"(define @f(%A: memref<{1}>, %B: memref<{2}>, %C: memref<{3}>, %s: f64) {{
  log {{{0}}}, {4}, %A, %B, {5}, %C : memref<{1}>, memref<{2}> to memref<{3}>
}})",
                             map, shapes[0], shapes[1], shapes[2], alpha, beta));
}

// Only rows 1 and 2 and columns 3 to 5 of @K have values, so %t has zero rows that %Y needs.
const Example& boxed() {
  static const Example example(R"(
constant @K : memref<f64x9x6> = [0,0,0,0,0,0,0,0,0, 0,0,0,0,0,0,0,0,0, 0,0,0,0,0,0,0,0,0,
                                 0,1.5,0,0,0,0,0,0,0, 0,0,-2.5,0,0,0,0,0,0, 0,3.5,4.5,0,0,0,0,0,0]
pattern @p : 3x3 = [(0,0), (2,0), (2,1)]
!y = memref<f64x9x3>
!s = memref<f64x3x3,csc<@p>>
define @f(%X: memref<f64x6x3>, %S: !s, %Y: !y, %Z: !y) {
  %t = alloca : !y
  log {ik, kj to ij}, -2.0, @K, %X, 0.0, %t : memref<f64x9x6>, memref<f64x6x3> to !y
  log {ik, kj to ij}, 1.0, %t, %S, 0.0, %Y : !y, !s to !y
  log {ik, kj to ij}, 1.0, %t, %S, 0.5, %Z : !y, !s to !y
})");
  return example;
}

lower::Schedule default_on(const std::string& backend, const Example& example) {
  return backends::find_backend(backend).default_schedule(example.module, example.function(),
                                                          lower::find_target("avx2"), 1);
}

backends::Emitted emitted_on(const std::string& backend, const Example& example, const std::string& symbol) {
  return backends::find_backend(backend).emit(
      example.module, example.function(), default_on(backend, example), lower::find_target("avx2"), symbol);
}

void compile_on(const std::string& backend, const std::vector<Example>& examples, KernelBatch& batch) {
  for (const Example& example : examples)
    batch.add(emitted_on(backend, example, batch.next_symbol()), example.function());
  batch.compile();
}

// The sizes of each call, and the name of each nest that is generated.
Texts parts_on(const std::string& backend, const Example& example) {
  const lower::Kernel kernel = lower::lower(example.module, example.function(), default_on(backend, example),
                                            lower::find_target("avx2"));
  Texts parts;
  lower::for_each_op(kernel.body, [&](const lower::Op& op) {
    const auto* section = std::get_if<lower::Section>(&op.node);
    if (section == nullptr) return;
    const std::size_t before = parts.size();
    lower::for_each_op(section->body, [&](const lower::Op& inner) {
      if (const auto* gemm = std::get_if<lower::Gemm>(&inner.node))
        parts.push_back(fmt::format("{}x{}x{}", gemm->shape->rows, gemm->shape->columns, gemm->shape->depth));
    });
    if (parts.size() == before) parts.push_back(section->name);
  });
  return parts;
}

TEST_CASE("modes are fused where the strides allow, and copied where that pays") {
  CHECK(parts_on("blis", product_of("ijkl, klm to ijm", {"f64x4x3x5x2", "f64x5x2x7", "f64x4x3x7"})) ==
        Texts{"12x7x10"});
  CHECK(parts_on("libxsmm", product_of("jl, ilk to ijk", {"f64x8x8", "f64x8x8x8", "f64x8x8x8"})) ==
        Texts{"8x8x8"});
  const std::string big = "f64x32x32x32x32";
  const Texts parts = parts_on("blis", product_of("aebf, dfce to abcd", {big, big, big}));
  CHECK(parts == Texts{"%C/%A", "%C/%B", "1024x1024x1024"});
}

TEST_CASE("LIBXSMM gets no transposed first factor and no scales") {
  const Example transposed = product_of("ki, kj to ij", {"f64x8x16", "f64x8x4", "f64x16x4"});
  CHECK(parts_on("blis", transposed) == Texts{"16x4x8"});
  CHECK(parts_on("libxsmm", transposed) == Texts{"%C/%A", "16x4x8"});
  const std::array<std::string, 3> shapes{"f64x16x8", "f64x8x4", "f64x16x4"};
  CHECK(parts_on("libxsmm", product_of("ik, kj to ij", shapes, "%s")) == Texts{"%C/%B", "16x4x8"});
  CHECK(parts_on("libxsmm", product_of("ik, kj to ij", shapes, "1.0", "%s")) == Texts{"16x4x8", "%C/result"});
  CHECK(parts_on("eigen", product_of("ik, kj to ij", shapes, "%s", "%s")) == Texts{"16x4x8"});
}

TEST_CASE("a call covers the bounding box of what is not zero, in whole vectors of rows") {
  // The last call scales all of %Z, and shares the dense copy of %S.
  CHECK(parts_on("blis", boxed()) == Texts{"4x3x3", "%Y/%S", "4x2x3", "9x3x3"});
}

TEST_CASE("the step refuses what no library does, and other steps leave a call alone") {
  const auto refusal = [](const std::string& steps) {
    return error_of([&] { (void)boxed().kernel(steps); });
  };
  CHECK(has_part(refusal("library %t mkl"), "there are blis, eigen, libxsmm"));
  CHECK(has_part(refusal("vectorize %t i\nlibrary %t blis"), "put this step first"));
  CHECK(has_part(refusal("library %t blis\ntile %t i 2"), "a library computes %t"));
  CHECK(has_part(refusal("library %Y blis\nlibrary %Y/%S blis"), "no sum over the products of two tensors"));
  CHECK(has_part(error_of([] { backends::find_backend("mkl"); }), "blis, eigen, libxsmm"));
}

TEST_CASE("a kernel needs only the libraries that it calls, and its header names them") {
  CHECK(emitted_on("cpu", boxed(), "f").packages.empty());
  CHECK(emitted_on("blis", product_of("k, k to _", {"f64x8", "f64x8", "f64"}), "f").packages.empty());
  const backends::Emitted mixed = backends::find_backend("cpu").emit(
      boxed().module, boxed().function(), boxed().schedule("library %t libxsmm\nlibrary %Z blis"),
      lower::find_target("avx2"), "f");
  CHECK(mixed.packages == Texts{"blis", "libxsmm"});
  CHECK(has_part(mixed.header, "-lblis"));
  CHECK(has_part(mixed.header, "-lxsmm"));
}

TEST_CASE("the search has calls only of the libraries that are allowed") {
  const auto count_calling = [](const Texts& allowed) {
    plan::Planner planner(boxed().module, boxed().function(), lower::find_target("avx2"), 1,
                          backends::allowing(backends::find_backend("cpu"), allowed).libraries);
    CHECK(!has_part(lower::to_text(planner.schedule({})), "library"));
    int count = 0;
    for (int sketch = 0; sketch < planner.sketches(); ++sketch)
      count += has_part(lower::to_text(planner.schedule({sketch, {}})), " eigen") ? 1 : 0;
    return count;
  };
  CHECK(count_calling({"blis"}) == 0);
  CHECK(count_calling({"eigen"}) == 2);  // all three products, and the larger one alone
}

TEST_CASE("each library gives right results within its operands") {
  const std::string backend = GENERATE("blis", "eigen", "libxsmm");
  if (!is_installed(backend)) return;
  const std::vector<Example> examples{
      boxed(),
      // BLIS's kernels for small matrices would read past C in the first three, and past B in the fourth.
      product_of("ik, kj to ij", {"f32x239x64", "f32x64x64", "f32x239x64"}, "1.0", "0.0"),
      product_of("ik, kj to ij",
                 {"f32x64x64,strided<64,1>", "f32x64x239,strided<240,1>", "f32x64x239,strided<240,1>"}, "1.0",
                 "0.0"),
      product_of("ik, kj to ij", {"f32x10x3", "f32x3x2", "f32x10x2"}),
      product_of("ki, kj to ij", {"f32x5x17", "f32x5x4", "f32x17x4"}, "1.0", "0.0"),
      product_of("ikl, ljk to ij", {"f64x6x14x3", "f64x3x5x14", "f64x6x5"}, "%s", "%s"),
      product_of("ik, jk to ji", {"f32x5x3", "f64x2x3,strided<7,2>", "f32x2x5,strided<6,1>"}, "-1.0", "0.0"),
      product_of("ik, kj to ij", {"f64x70x130", "f64x130x30", "f64x70x30"}, "1.0", "0.0")};
  KernelBatch batch({.flags = {"-O0", "-march=native"}});
  compile_on(backend, examples, batch);
  runtime::Worker worker;
  for (std::size_t n = 0; n < examples.size(); ++n) {
    INFO(backend << ", example " << n);
    const ir::Function& function = examples[n].function();
    for (const interp::Trial& trial :
         interp::make_trials(examples[n].module, function, {}, {.replace_constants = false}).trials) {
      CHECK(run_trial(worker, batch.binary(n), function, trial).message == "");
    }
  }
}

TEST_CASE("in each library, a zero in the data times a NaN is NaN") {
  const std::string backend = GENERATE("blis", "eigen", "libxsmm");
  if (!is_installed(backend)) return;
  const std::vector<Example> examples{product_of("ik, jk to ij", {"f64x7x6", "f64x5x6", "f64x7x5"}),
                                      product_of("ik, jk to ij", {"f32x9x4", "f32x3x4", "f32x9x3"}),
                                      product_of("k, kj to j", {"f64x6", "f64x6x5", "f64x5"})};
  KernelBatch batch({.flags = {"-O0", "-march=native"}});
  compile_on(backend, examples, batch);
  runtime::Worker worker;
  for (std::size_t n = 0; n < examples.size(); ++n) {
    const ir::Function& function = examples[n].function();
    for (const std::size_t with_nans : {0, 1}) {
      INFO(backend << ", example " << n << ", NaNs in factor " << with_nans);
      interp::Trial trial{.call = interp::plain_call(function, {}, 1)};
      for (const std::size_t factor : {0, 1}) {
        const ir::Value& argument = argument_of(function, factor);
        ir::Tensor values = ir::from_memory(argument, trial.call.arguments[factor]);
        for (std::int64_t i = 0; i < ir::entry_count(values); ++i)
          ir::set_entry(values, i, factor == with_nans ? NAN : 0.0);
        trial.call.arguments[factor] = ir::to_memory(argument, values);
      }
      trial.expectation = interp::interpret(examples[n].module, function, trial.call);
      CHECK(run_trial(worker, batch.binary(n), function, trial).message == "");
    }
  }
}

TEST_CASE("a kernel shares no code for its calls with the rest of a program") {
  const std::string backend = GENERATE("blis", "eigen", "libxsmm");
  if (!is_installed(backend)) return;
  const Example example = product_of("ik, kj to ij", {"f64x70x130", "f64x130x30", "f64x70x30"});
  // Nothing is inlined, and all that the linker could merge is exported.
  const std::filesystem::path library =
      runtime::compile(emitted_on(backend, example, "f").source,
                       runtime::with_packages({.flags = {"-O0", "-fvisibility=default"}}, {backend}));
  const auto names_calls = [&](const std::string& which) {
    const std::string symbols = runtime::run_process({"nm", "--demangle", which, library.string()}).output;
    return has_part(symbols, "Eigen::") || has_part(symbols, "TensirCalls_" + backend + "::");
  };
  CHECK(names_calls("--defined-only"));
  CHECK(!names_calls("--extern-only"));
}

TEST_CASE("a kernel that was built for one version of a library is not taken for another") {
  if (!is_installed("blis")) return;
  const runtime::ScratchFolder folder;
  const std::string program = TENSIR_SOURCE_DIR "/bench/workloads/small.tir";
  const auto run_with_header = [&](const std::string& change) {
    std::ofstream(folder.path() / "blis.h") << "#include_next <blis.h>\n" << change;
    const char* others = std::getenv("CPATH");
    const std::string path = folder.path().string() + (others != nullptr ? ":" + std::string(others) : "");
    return runtime::run_process({TENSIR_PROGRAM, "run", program, "--func", "mixed", "--backend", "blis"},
                                {.environment = {"CPATH=" + path}});
  };
  CHECK(run_with_header("").exit_status == 0);
  CHECK(has_part(run_with_header("#define bli_dgemm_ex gone_in_this_version\n").errors,
                 "gone_in_this_version"));
}

TEST_CASE("kernels that call LIBXSMM can be loaded side by side, and dropped") {
  if (!is_installed("libxsmm")) return;
  const runtime::Compiler compiler = runtime::with_packages({.flags = {"-O0"}}, {"libxsmm"});
  {
    std::vector<runtime::LoadedKernel> kernels;
    for (const char* alpha : {"1.0", "2.0"}) {
      const Example example = product_of("ik, kj to ij", {"f64x4x4", "f64x4x4", "f64x4x4"}, alpha);
      kernels.emplace_back(
          runtime::build(emitted_on("libxsmm", example, "f").source, example.function(), compiler));
    }
  }
  // This reads every string of the environment, and so faults on one whose library is gone.
  CHECK(std::getenv("LIBXSMM_NO_SUCH_SETTING") == nullptr);
}

#ifdef __x86_64__
TEST_CASE("BLIS runs with the kernels that the user names") {
  if (!is_installed("blis") || !__builtin_cpu_supports("avx2")) return;
  const std::string program = TENSIR_SOURCE_DIR "/bench/workloads/small.tir";
  const runtime::ProcessResult result =
      runtime::run_process({TENSIR_PROGRAM, "run", program, "--func", "mixed", "--backend", "blis"},
                           {.environment = {"BLIS_ARCH_TYPE=3"}});
  INFO(result.errors);
  CHECK(result.exit_status == 0);
}
#endif

TEST_CASE("the suite's products pass on each library") {
  const std::string name = GENERATE("blis", "libxsmm");
  if (!is_installed(name)) return;
  std::vector<Case> cases = load_cases({TENSIR_SOURCE_DIR "/conformance/cases"});
  std::erase_if(cases, [](const Case& one) {
    return one.kind != CaseKind::returning || !has_part(one.program, "log {");
  });
  REQUIRE(cases.size() > 20);
  const Implementation implementation = backend(backends::find_backend(name), lower::host_target());
  CHECK(failures(run_cases(cases, implementation, {.flags = {"-O0", "-march=native"}})) == "");
}

}  // namespace
}  // namespace tensir::conformance
