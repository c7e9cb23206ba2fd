// tensir-bench-library F.tir FUNCTION: how soon a cached kernel is ready, and what a call adds.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "runtime/process.h"
#include "runtime/stopwatch.h"
#include "tensir/tensir.hpp"

namespace {

constexpr const char* once = "--once";

// From the file's name to a kernel that can be called, as the first thing that a process does.
void ready_in_a_new_process(benchmark::State& state, const std::string& file, const std::string& function) {
  double longest = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const double seconds =
        std::stod(tensir::runtime::run_process({"/proc/self/exe", file, function, once}).output);
    state.SetIterationTime(seconds);
    longest = std::max(longest, seconds);
  }
  state.counters["longest_ms"] = 1e3 * longest;
}

template <class Call>
void add_calls(const char* name, const Call& call) {
  benchmark::RegisterBenchmark(name, [call](benchmark::State& state) {
    for ([[maybe_unused]] auto iteration : state) call();
  });
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc < 3) throw tensir::Error("usage: tensir-bench-library F.tir FUNCTION");
  const tensir::runtime::Stopwatch watch;
  const tensir::Kernel cached = tensir::Program::load(argv[1]).compile(argv[2]);
  if (argc > 3 && std::string(argv[3]) == once) {
    fmt::print("{}\n", watch.seconds());
    return 0;
  }
  benchmark::RegisterBenchmark("ready", ready_in_a_new_process, std::string(argv[1]), std::string(argv[2]))
      ->UseManualTime()
      ->Iterations(50)
      ->Unit(benchmark::kMillisecond);

  const tensir::Kernel kernel = tensir::Program::parse(R"(!v = memref<f64x4>
    define @scale(%a: f64, %x: !v, %y: !v, %z: !v) { product {i, i to i}, %a, %x, %y, 0.0, %z : !v, !v to !v })")
                                    .compile();
  double a = 2;
  std::array<double, 4> x{};
  std::array<double, 4> y{};
  std::array<double, 4> z{};
  const std::array<void*, 4> arguments{&a, x.data(), y.data(), z.data()};
  const auto direct = reinterpret_cast<int (*)(double, const double*, const double*, double*)>(
      tir_kernel_address(kernel.handle()));
  add_calls("call/direct", [&] { direct(a, x.data(), y.data(), z.data()); });
  add_calls("call/c", [&] { tir_kernel_call(kernel.handle(), 0, 1, arguments.data()); });
  add_calls("call/c++", [&] { kernel(a, x.data(), y.data(), z.data()); });
  benchmark::RunSpecifiedBenchmarks();
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
