// Solves a Poisson problem with a known solution at rising order, and checks that the error falls
// exponentially.
#include <getopt.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "benchmark.h"
#include "solver.h"

namespace poisson {
namespace {

constexpr const char* usage = R"(usage: poisson [--cells N] [--benchmark]
Solves a Poisson problem on a deformed cube at each order, and fails unless the error falls exponentially.

  --cells N      Elements along an edge, from 3 to 64; 4 by default, and 24 with --benchmark.
  --benchmark    Time the element operator of order 7 beside one in plain Kokkos, instead.

Flags that start with --kokkos- go to Kokkos.
)";

double exact(const Point& at) { return std::sin(5 * at[0]) * std::cos(4 * at[1]) * std::exp(at[2]); }
double source(const Point& at) { return (25 + 16 - 1) * exact(at); }

struct Options {
  std::optional<int> cells;
  bool benchmarks = false;
  bool helps = false;
};

// Says why, if there is no result.
std::optional<Options> parse_options(int argc, char** argv) {
  std::vector<char*> words(argv, argv + argc);
  const auto is_for_kokkos = [](std::string_view word) { return word.rfind("--kokkos-", 0) == 0; };
  words.erase(std::remove_if(words.begin(), words.end(), is_for_kokkos), words.end());
  const int count = static_cast<int>(words.size());
  words.push_back(nullptr);
  const option flags[] = {{"cells", required_argument, nullptr, 'n'},
                          {"benchmark", no_argument, nullptr, 'b'},
                          {"help", no_argument, nullptr, 'h'},
                          {}};
  Options options;
  for (int flag; (flag = getopt_long(count, words.data(), "h", flags, nullptr)) != -1;) {
    if (flag == '?') return {};
    if (flag == 'b') options.benchmarks = true;
    if (flag == 'h') options.helps = true;
    if (flag != 'n') continue;
    const std::string_view text = optarg;
    int& cells = options.cells.emplace(0);
    if (std::from_chars(text.begin(), text.end(), cells).ptr != text.end() || cells < 3 || cells > 64) {
      std::fprintf(stderr, "poisson: --cells takes a whole number from 3 to 64, not '%s'\n", optarg);
      return {};
    }
  }
  if (optind == count) return options;
  std::fprintf(stderr, "poisson: '%s' is not a flag\n", words[optind]);
  return {};
}

void check_memory(int cells, int order) {
  constexpr double bytes_per_node = 250;
  const double needed = bytes_per_node * std::pow(cells * (order + 1), 3);
  const double present =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (needed <= present) return;
  throw std::runtime_error(
      std::to_string(cells) + " cells need about " + std::to_string(std::lround(needed / 1e9)) +
      " GB of memory, and this machine has " + std::to_string(std::lround(present / 1e9)));
}

// The relative L2 error at the nodes.
double error_of(const Mesh& mesh, const std::vector<double>& values, const std::vector<double>& expected) {
  double difference = 0;
  double size = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    difference += mesh.mass[i] * std::pow(values[i] - expected[i], 2);
    size += mesh.mass[i] * std::pow(expected[i], 2);
  }
  return std::sqrt(difference / size);
}

bool converges(int cells) {
  constexpr double least_gain = 5;    // for each order; a power of the order would soon gain less
  constexpr double rounding = 1e-12;  // below which no error can be expected to fall
  check_memory(cells, static_cast<int>(tensir_laplace_at(tensir_laplace_count - 1)->P));
  std::printf("%d curved elements, in Kokkos's %s space\n", cells * cells * cells, Space::name());
  std::printf("order     nodes  iterations   seconds   L2 error  gain for each order\n");
  bool passes = true;
  int last_order = 0;
  double last_error = 0;
  for (int i = 0; i < tensir_laplace_count; ++i) {
    const Laplace& laplace = *tensir_laplace_at(i);
    const int order = static_cast<int>(laplace.P);
    const Mesh mesh = deformed_cube(cells, order);
    std::printf("%5d  %8zu", order, mesh.positions.size());
    std::vector<double> sources, expected;
    for (const Point& position : mesh.positions) {
      sources.push_back(source(position));
      expected.push_back(exact(position));
    }
    const Kokkos::Timer timer;
    const Solution solution = solve(mesh, laplace, sources, expected);
    const double error = error_of(mesh, solution.values, expected);
    std::printf("  %10d  %8.3f  %9.2e", solution.iterations, timer.seconds(), error);
    if (last_order > 0) {
      const double gain = std::pow(last_error / error, 1.0 / (order - last_order));
      const bool is_enough = gain >= least_gain || error <= rounding;
      std::printf("  %6.1f%s", gain, is_enough ? "" : "  TOO LITTLE");
      passes = passes && is_enough;
    }
    std::printf("\n");
    last_order = order;
    last_error = error;
  }
  if (tensir_laplace_count < 2)
    throw std::runtime_error("one order shows no convergence; add another to POISSON_ORDERS");
  std::puts(passes ? "The error falls exponentially." : "The error does NOT fall exponentially.");
  return passes;
}

}  // namespace
}  // namespace poisson

int main(int argc, char** argv) try {
  const std::optional<poisson::Options> options = poisson::parse_options(argc, argv);
  if (!options || options->helps) {
    std::fputs(poisson::usage, options ? stdout : stderr);
    return options ? 0 : 2;
  }
  std::setvbuf(stdout, nullptr, _IONBF, 0);  // each row shows as it grows
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (!options->benchmarks) return poisson::converges(options->cells.value_or(4)) ? 0 : 1;
  poisson::check_memory(options->cells.value_or(24), 7);
  return poisson::benchmark(options->cells.value_or(24)) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "poisson: %s\n", error.what());
  return 1;
}
