// A vectorized kernel raises no invalid, divide-by-zero or overflow exception that the program does not.
#include <cfenv>
#include <cmath>
#include <cstring>

#include "backends/c_interface.h"
#include "backends/cpu.h"
#include "conformance/embedding/support.h"
#include "conformance/random/kernel_batch.h"
#include "conformance/random/program.h"
#include "lower/test_support.h"
#include "plan/planner.h"
#include "plan/random_schedule.h"
#include "runtime/batch.h"

namespace tensir::conformance::embedding {
namespace {

using lower::testing::Example;

constexpr int watched = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;

// Kernels that run in a workspace full of signalling NaNs, first of one float type and then of the other.
class WatchedKernels {
 public:
  explicit WatchedKernels(const std::string& compiler)
      : batch_({.command = {compiler}, .flags = {"-O2", "-march=native"}}) {}

  void add(lower::Kernel kernel, const ir::Function& function) {
    kernel.name = batch_.next_symbol();
    backends::Emitted emitted = backends::emit_cpu(kernel);
    emitted.source += fmt::format(R"(
static int poisoned_{0}({1}) {{
  static int calls;
  const size_t words = tensir_{0}_workspace_bytes() / 8 + 1;
  uint64_t* workspace = (uint64_t*)__builtin_malloc(8 * words);
  for (size_t i = 0; i < words; ++i) workspace[i] = calls % 2 ? 0x7f8000017f800001 : 0x7ff0000000000001;
  tensir_{0}_with_workspace(workspace{2});
  return __builtin_free(workspace), ++calls, 0;
}}
#define tensir_{0} poisoned_{0}
)",
                                  kernel.name, fmt::join(backends::c_parameters(kernel), ", "),
                                  backends::after_commas(backends::c_arguments(kernel)));
    batch_.add(emitted, function);
  }

  void compile() { batch_.compile(); }
  [[nodiscard]] runtime::LoadedKernel load(std::size_t number) const {
    return runtime::LoadedKernel(batch_.binary(number));
  }

  int raised_by(std::size_t number, const ir::Function& function, const ir::Call& call) const {
    const runtime::LoadedKernel kernel = load(number);
    int raised = 0;
    for (int pattern = 0; pattern < 2; ++pattern) {
      runtime::Batch memory(runtime::signature_of(function), call);
      std::feclearexcept(watched);
      memory.run(kernel.launcher());
      raised |= std::fetestexcept(watched);
    }
    return raised;
  }

 private:
  KernelBatch batch_;
};

// A trial has NaN in all that the function does not read.
template <class Real, class Bits>
void make_nans_signal(std::vector<std::byte>& bytes, Bits signalling) {
  for (std::size_t at = 0; at + sizeof(Real) <= bytes.size(); at += sizeof(Real)) {
    Real value = 0;
    std::memcpy(&value, &bytes[at], sizeof value);
    if (std::isnan(value)) std::memcpy(&bytes[at], &signalling, sizeof signalling);
  }
}

ir::Call with_signalling_nans(const ir::Function& function, ir::Call call) {
  for (std::size_t n = 0; n < call.arguments.size(); ++n) {
    const ir::ScalarType type = ir::scalar_of(ir::argument_of(function, n).type);
    if (type == ir::ScalarType::f32)
      make_nans_signal<float>(call.arguments[n].bytes, std::uint32_t{0x7f800001});
    if (type == ir::ScalarType::f64)
      make_nans_signal<double>(call.arguments[n].bytes, std::uint64_t{0x7ff0000000000001});
  }
  return call;
}

// On random data, which has both signs.
struct QuietProgram {
  std::string text;
  std::string steps;
};

std::vector<QuietProgram> quiet_programs() {
  const auto on_items = [](const std::string& layout, const std::string& body) {
    return fmt::format(R"(!v = memref<f64x3>
define @f(%X: group<!v,interleaved<8>>, %Y: group<!v,{0}>) {{
  %x = get_work_item %X : group<!v,interleaved<8>>
  %y = get_work_item %Y : group<!v,{0}>
{1}
}})",
                       layout, body);
  };
  const std::string adds = "axpby {i to i}, 2.0, %x, 1.0, %y : !v to !v";
  const std::string branches = R"(%first = load %x[0] : !v
  %takes = cmp gt %first, 0.0 : f64
  %t = alloca : !v
  if %takes { axpby {i to i}, 2.0, %x, 0.0, %t : !v to !v }
  if %takes {
    %root = sqrt %first : f64
    %logarithm = log %first : f64
    axpby {i to i}, %root, %t, %logarithm, %y : !v to !v
  })";
  return {{R"(!v = memref<f64x7>
define @f(%x: !v, %y: !v) {
  p: apply {i to i}, %x, %y : !v to !v (%a: f64) {
    %q = div 1.0, %a : f64
    %m = abs %a : f64
    %l = log %m : f64
    %r = add %q, %l : f64
    yield %r
  }
})",
           "vectorize p i"},
          {R"(!v = memref<f64x7>
define @f(%x: !v, %y: !v) {
  %t = alloca : !v
  axpby {i to i}, 2.0, %x, 0.0, %t : !v to !v
  p: product {i, i to i}, 1.0, %t, %t, 0.0, %y : !v, !v to !v
})",
           "vectorize p i"},
          {R"(!v = memref<f64x4>
define @f(%x: !v, %y: !v) {
  %a = load %x[0] : !v
  %zero = sub %a, %a : f64
  p: axpby {i to i}, 2.0, %x, %zero, %y : !v to !v
})",
           "vectorize p i"},
          {on_items("pointers", adds), "vectorize items 4"},
          {on_items("distance<5>", adds), "vectorize items 8"},
          {on_items("interleaved<8>", branches), "vectorize items 8"},
          {on_items("pointers", branches), "vectorize items 4"}};
}

TEST_CASE("lanes past a mode, outside the range or masked by a branch raise nothing") {
  const std::vector<QuietProgram> programs = quiet_programs();
  for (const std::string& compiler : installed_compilers()) {
    WatchedKernels kernels(compiler);
    std::vector<Example> examples;
    for (const QuietProgram& program : programs) {
      const Example& example = examples.emplace_back(program.text);
      kernels.add(example.kernel(program.steps), example.function());
    }
    kernels.compile();
    for (std::size_t n = 0; n < programs.size(); ++n) {
      INFO(compiler << "\n" << programs[n].text << "\n" << programs[n].steps);
      const ir::Function& function = examples[n].function();
      const interp::Trials trials =
          interp::make_trials(examples[n].module, function, {}, {.replace_constants = false});
      CHECK(kernels.raised_by(n, function, with_signalling_nans(function, trials.trials[0].call)) == 0);
    }
  }
}

// Against the kernel of the empty schedule, which has no lanes.
void check_random_programs(std::uint64_t first_seed, std::size_t count, const std::string& compiler) {
  WatchedKernels kernels(compiler);
  std::vector<ir::Module> modules;
  std::vector<RandomProgram> programs;
  std::vector<lower::Schedule> schedules;
  for (std::uint64_t seed = first_seed; seed < first_seed + count; ++seed) {
    const ir::Module& module = modules.emplace_back(to_module(programs.emplace_back(random_program(seed))));
    const ir::Function& function = module.functions[0];
    const lower::Target& target = seed % 4 < 2 ? lower::host_target() : lower::find_target("sse2");
    lower::Schedule schedule =
        schedules.emplace_back(seed % 2 == 0 ? plan::default_schedule(module, function, target)
                                             : plan::random_schedule(module, function, target, seed));
    kernels.add(lower::lower(module, function, schedule, target), function);
    schedule.steps.clear();
    kernels.add(lower::lower(module, function, schedule, target), function);
  }
  kernels.compile();
  for (std::size_t n = 0; n < count; ++n) {
    INFO("seed " << first_seed + n << "\n" << to_text(programs[n]) << lower::to_text(schedules[n]));
    const ir::Function& function = modules[n].functions[0];
    const interp::Trials trials =
        interp::make_trials(modules[n], function, programs[n].given, {.replace_constants = false});
    const ir::Call call = with_signalling_nans(function, trials.trials[0].call);
    CHECK((kernels.raised_by(2 * n, function, call) & ~kernels.raised_by(2 * n + 1, function, call)) == 0);
  }
}

TEST_CASE("the schedule of a random program adds no exception") { check_random_programs(1, 12, "c++"); }

TEST_CASE("nor does that of many more", "[.sweep]") {
  for (const std::string& compiler : installed_compilers())
    check_random_programs(Catch::rngSeed(), 60, compiler);
}

#ifdef __x86_64__
// The results, and what was raised. With `traps`, an exception ends the test.
template <class Real>
std::pair<std::vector<Real>, int> call_on(const runtime::LoadedKernel& kernel, Real a, Real b,
                                          int traps = 0) {
  std::vector<Real> x(16, a);
  std::vector<Real> z(16, b);
  std::vector<Real> y(16);
  const std::array<void*, 3> arguments{x.data(), z.data(), y.data()};
  std::feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(traps);
  kernel.entry()(0, 1, arguments.data());
  const int raised = std::fetestexcept(watched);
  CHECK(fedisableexcept(traps) == traps);
  return {y, raised};
}

template <class Real>
void check_like_scalar(const runtime::LoadedKernel& vector, const runtime::LoadedKernel& scalar,
                       bool is_binary) {
  using Limits = std::numeric_limits<Real>;
  std::vector<Real> values{Limits::quiet_NaN()};
  for (const Real magnitude : {Real(0),           Limits::denorm_min(),
                               Limits::min(),     Real(1e-20),
                               Real(0.5),         Real(1),
                               Real(2),           Real(8),
                               Real(11.7),        Real(0x1p-100),
                               Real(0x1p-14),     Real(0x1p14),
                               Real(0x1p60),      Real(0x1p100),
                               Real(100),         Real(800),
                               Real(0x1p20),      Real(1e10),
                               Real(1e34),        Limits::max(),
                               Limits::infinity()})
    values.insert(values.end(), {magnitude, -magnitude});
  for (const Real a : values) {
    for (const Real b : is_binary ? values : std::vector<Real>{0}) {
      const int due = call_on(scalar, a, b).second;
      const auto [results, raised] = call_on(vector, a, b);
      INFO(a << ", " << b);
      CHECK((raised != 0) == (due != 0));
      if (raised != 0) continue;
      CHECK(std::memcmp(call_on(vector, a, b, watched).first.data(), results.data(), 16 * sizeof(Real)) == 0);
    }
  }
}

TEST_CASE("a vector math function raises an exception just where the scalar one does") {
  const Words unary{"cbrt", "exp",   "exp2",  "expm1", "log",  "log2", "log10", "log1p",
                    "sin",  "cos",   "tan",   "asin",  "acos", "atan", "sinh",  "cosh",
                    "tanh", "asinh", "acosh", "atanh", "erf",  "erfc"};
  Words functions{"pow", "atan2", "hypot"};
  const std::size_t binary = functions.size();
  functions.insert(functions.end(), unary.begin(), unary.end());
  std::vector<int> widths;
  for (int bytes = 16; bytes <= lower::host_target().vector_bytes; bytes *= 2) widths.push_back(bytes);
  const std::string type = GENERATE("f32", "f64");
  KernelBatch batch(compiler_with("-O1 -march=native"));
  for (std::size_t n = 0; n < functions.size(); ++n) {
    const Example example(fmt::format(R"(!v = memref<{0}x16>
define @f(%x: !v, %z: !v, %y: !v) {{
  p: apply {{i, i to i}}, %x, %z, %y : !v, !v to !v (%a: {0}, %b: {0}) {{
    %r = {1} %a{2} : {0}
    yield %r
  }}
}})",
                                      type, functions[n], n < binary ? ", %b" : ""));
    batch.add(example.kernel(""), example.function());
    lower::Schedule schedule = example.schedule("vectorize p i");
    for (const int bytes : widths) {
      schedule.vector_bytes = bytes;
      batch.add(lower::lower(example.module, example.function(), schedule, lower::host_target()),
                example.function());
    }
  }
  batch.compile();
  for (std::size_t n = 0; n < functions.size(); ++n) {
    const runtime::LoadedKernel scalar(batch.binary(n * (widths.size() + 1)));
    for (std::size_t w = 0; w < widths.size(); ++w) {
      INFO(functions[n] << " in " << type << ", " << widths[w] << " bytes");
      const runtime::LoadedKernel vector(batch.binary(n * (widths.size() + 1) + 1 + w));
      (type == "f32" ? check_like_scalar<float> : check_like_scalar<double>)(vector, scalar, n < binary);
    }
  }
}
#endif

}  // namespace
}  // namespace tensir::conformance::embedding
