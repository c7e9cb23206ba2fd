#include "runtime/worker.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <map>

#include "ir/parser.h"
#include "runtime/batch.h"
#include "runtime/probes.h"
#include "runtime/test_support.h"

namespace tensir::runtime {
namespace {

using Kind = Outcome::Kind;
using testing::contains;

const ir::Function& scale_function() {
  static const ir::Module module = ir::parse_module({"scale.tir", R"(
define @scale(%a: f64, %X: group<memref<f64x3>,pointers>, %Y: group<memref<f64x3>,distance<3>>) {
  %x = get_work_item %X : group<memref<f64x3>,pointers>
  %y = get_work_item %Y : group<memref<f64x3>,distance<3>>
  axpby {i to i}, %a, %x, 1.0, %y : memref<f64x3> to memref<f64x3>
})"});
  return module.functions[0];
}

// Each kernel does the right thing, and then its own.
Binary kernel(const std::string& name) {
  static const std::filesystem::path library = [] {
    const std::map<std::string, std::string> extras = {
        {"right", ""},
        {"reads_past", "volatile double v = Y[6]; (void)v;"},
        {"reads_before", "volatile double v = Y[-1]; (void)v;"},
        {"adds_past", "Y[6] += 0.0;"},
        {"writes_before", "Y[-1] = 1;"},
        {"rewrites_input", "*(volatile double*)X[0] = X[0][0];"},
        {"reads_third_pointer", "const double* volatile p = X[2]; (void)p;"},
        {"needs_alignment", "if ((uintptr_t)Y % 16 != 0) __builtin_trap();"},
        {"crashes", "*(volatile int*)16 = 0;"},
        {"overflows_stack", "for (;;) *(volatile char*)__builtin_alloca(1024) = 0;"},
        {"hangs", "for (volatile int on = 1; on;) {}"},
        {"gives_up", "return 12;"}};
    std::string source = "#include <stdint.h>\n";
    for (const auto& [kernel_name, extra] : extras) {
      source += fmt::format(
          "extern \"C\" int tensir_{}(int64_t first, int64_t count, double a, const double* const* X, "
          "double* Y) {{"
          "for (int64_t n = first; n < first + count; ++n) for (int i = 0; i < 3; ++i) Y[3 * n + i] += a * "
          "X[n][i];"
          "{} return 0; }}{}",
          kernel_name, extra, trampoline(scale_function(), kernel_name));
    }
    return compile(source, {.flags = {"-O0"}});
  }();
  return {library, name};
}

template <class Float>
std::vector<std::byte> bytes_of(const std::vector<Float>& values) {
  const auto* start = reinterpret_cast<const std::byte*>(values.data());
  return {start, start + values.size() * sizeof(Float)};
}

// The items of X lie in reverse order.
ir::Call scale_call() {
  return {0,
          2,
          {{bytes_of<double>({10})},
           {bytes_of<double>({4, 5, 6, 1, 2, 3}), 2, {3, 0}},
           {bytes_of<double>({-1, -2, -3, -4, -5, -6}), 2}}};
}
std::vector<std::byte> scaled() { return bytes_of<double>({9, 18, 27, 36, 45, 54}); }

Outcome run(Worker& worker, const std::string& name, Placement placement, double time_limit = 30) {
  ir::Call call = scale_call();
  Outcome outcome = worker.run(kernel(name), scale_function(), call, placement, time_limit);
  CHECK(call.arguments[2].bytes == (ok(outcome) ? scaled() : scale_call().arguments[2].bytes));
  return outcome;
}

TEST_CASE("a kernel is launched in this process") {
  ir::Call call = scale_call();
  call.first = call.count = 1;
  launch(kernel("right"), scale_function(), call);
  CHECK(call.arguments[2].bytes == bytes_of<double>({-1, -2, -3, 36, 45, 54}));
  CHECK(contains(testing::error_of([&] { launch(kernel("gives_up"), scale_function(), call); }),
                 "returned 12"));
}

TEST_CASE("one worker names each bad kernel's fault, and serves the next call") {
  struct Case {
    const char* kernel;
    Placement placement;
    Kind kind;
    const char* message;
  };
  using enum Placement;
  Worker worker;
  for (const Case& bad : std::vector<Case>{
           {"reads_past", ends_at_guard, Kind::stray_access, "byte 0 past the end of %Y"},
           {"reads_before", starts_at_guard, Kind::stray_access, "8 bytes before the start of %Y"},
           {"adds_past", starts_at_guard, Kind::stray_access, "past the end of %Y"},
           {"writes_before", ends_at_guard, Kind::stray_access,
            "wrote to memory 8 bytes before the start of %Y"},
           {"writes_before", off_by_one_scalar, Kind::stray_access, "8 bytes before the start of %Y"},
           {"rewrites_input", ends_at_guard, Kind::stray_access, "%X, which the function only reads"},
           {"reads_third_pointer", ends_at_guard, Kind::stray_access, "the pointers of %X"},
           {"needs_alignment", off_by_one_scalar, Kind::crashed, "killed by signal"},
           {"crashes", ends_at_guard, Kind::crashed, "segmentation fault"},
           {"overflows_stack", ends_at_guard, Kind::crashed, "segmentation fault"},
           {"gives_up", ends_at_guard, Kind::failed, "returned 12"},
           {"absent", ends_at_guard, Kind::failed, "holds no kernel 'absent'"}}) {
    INFO(bad.kernel);
    const Outcome outcome = run(worker, bad.kernel, bad.placement);
    CHECK(outcome.kind == bad.kind);
    CHECK(contains(outcome.message, bad.message));
    CHECK(ok(run(worker, "right", bad.placement)));
  }
  CHECK(run(worker, "hangs", ends_at_guard, 0.1).kind == Kind::hung);
  CHECK(ok(run(worker, "right", ends_at_guard)));
}

TEST_CASE("a worker times kernels, and keeps its batch over a crash") {
  Worker worker;
  worker.set_batch(scale_function(), scale_call(), 1001);
  const TimingOptions brief{.seconds = 0, .min_rounds = 4};
  CHECK(worker.time({kernel("crashes")}, brief, 30).outcome.kind == Kind::crashed);
  CHECK(worker.time({kernel("gives_up")}, brief, 30).outcome.kind == Kind::failed);
  const Timings timings = worker.time({kernel("right"), kernel("right")}, brief, 30, ir::ScalarType::f32);
  REQUIRE(ok(timings.outcome));
  REQUIRE(timings.kernels.size() == 2);
  CHECK(timings.kernels[1].samples.size() == 4);
  CHECK(timings.peak_flops > 0);
  CHECK(contains(testing::error_of([&] { worker.set_batch(scale_function(), scale_call(), 1LL << 50); }),
                 "half of the memory"));
}

TEST_CASE("a batch repeats the items of each layout in aligned memory") {
  using enum Parameter::Kind;
  constexpr auto f32 = ir::ScalarType::f32;
  // Item n holds (n, 10 + n), and -1 is no item's.
  const ir::Call call{0,
                      3,
                      {{bytes_of<float>({2, 12, -1, 0, 10, 1, 11}), 3, {3, 5, 0}},
                       {bytes_of<float>({0, 10, -1, 1, 11, -1, 2, 12}), 3},
                       {bytes_of<float>({0, 1, 10, 11, 2, -1, 12, -1}), 3}}};
  Batch batch({{"P", pointers, f32, 2}, {"D", distance, f32, 2, 3}, {"I", interleaved, f32, 2, 2}}, call, 17);
  batch.run([](std::int64_t first, std::int64_t count, void* const* arguments) {
    CHECK((first == 0 && count == 17));
    CHECK(reinterpret_cast<std::uintptr_t>(arguments[1]) % 64 == 0);
    for (std::int64_t item = 0; item < count; ++item) {
      for (std::int64_t offset = 0; offset < 2; ++offset) {
        const auto value = static_cast<float>(item % 3 + 10 * offset);
        CHECK(static_cast<float**>(arguments[0])[item][offset] == value);
        CHECK(static_cast<float*>(arguments[1])[3 * item + offset] == value);
        CHECK(static_cast<float*>(arguments[2])[item / 2 * 4 + offset * 2 + item % 2] == value);
      }
    }
    return 0;
  });
}

TEST_CASE("timed calls never see data that has drifted") {
  static float factor = 0;
  static int drifted = 0;
  factor = GENERATE(0.1F, 10.0F);
  Batch batch({{"X", Parameter::Kind::memref, ir::ScalarType::f32, 1, 0, true}},
              {0, 1, {{bytes_of<float>({1})}}});
  const TimedCase timed = batch.timed_case([](std::int64_t, std::int64_t, void* const* arguments) {
    float& value = *static_cast<float*>(arguments[0]);
    value *= factor;
    drifted += std::isnormal(value) ? 0 : 1;
    return 0;
  });
  drifted = 0;
  time_in_turn({timed}, {.seconds = 0, .min_rounds = 200});
  CHECK(drifted == 0);
  CHECK(timed.max_repeats > 1);
}

TEST_CASE("windows go round the batch, whichever kernel runs them") {
  static std::vector<std::int64_t> starts;
  const Entry entry = [](std::int64_t first, std::int64_t count, void* const*) {
    if (count == 30) starts.push_back(first);
    return 0;
  };
  Batch batch({{"D", Parameter::Kind::distance, ir::ScalarType::f32, 1, 1}},
              {0, 1, {{bytes_of<float>({1}), 1}}}, 100);
  batch.timed_window(entry, 30).run(2);
  batch.timed_window(entry, 30).run(3);
  CHECK(starts == std::vector<std::int64_t>{0, 30, 60, 0, 30});
}

TEST_CASE("cases are timed in turn, and each keeps its minimum") {
  std::string order;
  const auto marking = [&](char mark) {
    return TimedCase{[](std::int64_t) {}, [&order, mark] { order += mark; }};
  };
  const std::vector<Timing> timings =
      time_in_turn({marking('a'), marking('b')}, {.seconds = 0, .min_rounds = 3});
  CHECK(order == "ababab");
  CHECK(timings[1].seconds == *std::min_element(timings[1].samples.begin(), timings[1].samples.end()));
}

TEST_CASE("the probes count their work") {
  const Probe bandwidth = bandwidth_probe(1 << 16);
  bandwidth.timed.run(1);
  CHECK(bandwidth.work == 3 << 15);
  CHECK(fma_probe(ir::ScalarType::f32).work == 2 * fma_probe(ir::ScalarType::f64).work);
}

}  // namespace
}  // namespace tensir::runtime
