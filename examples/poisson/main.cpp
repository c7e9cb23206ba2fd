// Solves the CEED benchmark problems with a known solution on two meshes, and checks the order of
// convergence.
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

#include "solver.h"

namespace poisson {
namespace {

constexpr const char* usage = R"(usage: poisson [--cells N] [--benchmark]
Solves BP1, BP3 and BP5 on a deformed cube, and fails unless the error falls as h^(degree + 1).

  --cells N      Elements along an edge of the finer mesh, from 3 to 64. By default 12;
                 with --benchmark, as many as give a million unknowns.
  --benchmark    Time the operators, instead.

Flags that start with --kokkos- go to Kokkos.
)";

constexpr Problem problems[] = {Problem::bp1, Problem::bp3, Problem::bp5};
constexpr double pi = 3.14159265358979323846;

double exact(const Point& at) {
  return std::sin(pi * at[0]) * std::sin(2 * pi * at[1]) * std::sin(pi * at[2]);
}

// BP1 projects the solution, and the others solve -laplace(u) = f.
double source(Problem problem, const Point& at) {
  return (problem == Problem::bp1 ? 1 : 6 * pi * pi) * exact(at);
}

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

void check_memory(int cells, int degree) {
  constexpr double bytes_per_point = 130;
  const double needed = bytes_per_point * std::pow(cells * (degree + 2), 3);
  const double present =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (needed <= present) return;
  throw std::runtime_error(
      std::to_string(cells) + " cells need about " + std::to_string(std::lround(needed / 1e9)) +
      " GB of memory, and this machine has " + std::to_string(std::lround(present / 1e9)));
}

// The integrals of the source times each basis function.
Values load_of(const Discretization& space) {
  const Values basis = interpolation(lobatto_rule(space.degree + 1).points, space.rule.points);
  Values load(space.numbering.unknowns);
  auto node = space.numbering.nodes.begin();
  for (int element = 0; node != space.numbering.nodes.end(); ++element) {
    Values weighted;
    for (const Geometry& at : geometry_of(element, space.cells, space.rule))
      weighted.push_back(at.weight * source(space.problem, at.position));
    for (const double integral :
         along_each_edge(basis, static_cast<int>(space.rule.points.size()), weighted, true)) {
      if (const int number = *node++; number >= 0) load[number] += integral;
    }
  }
  return load;
}

// In the L2 norm, by a finer rule than the operators have.
double error_of(const Discretization& space, const Values& solution) {
  const int n = space.degree + 1;
  const Rule rule = gauss_rule(n + 2);
  const Values basis = interpolation(lobatto_rule(n).points, rule.points);
  double square = 0;
  auto node = space.numbering.nodes.begin();
  for (int element = 0; node != space.numbering.nodes.end(); ++element) {
    Values values;
    for (int i = 0; i < n * n * n; ++i, ++node) values.push_back(*node < 0 ? 0 : solution[*node]);
    values = along_each_edge(basis, n + 2, values);
    auto value = values.begin();
    for (const Geometry& at : geometry_of(element, space.cells, rule))
      square += at.weight * std::pow(*value++ - exact(at.position), 2);
  }
  return std::sqrt(square);
}

// A wrong diagonal would only slow the solver. So some entries are compared with the operator's own.
bool has_right_diagonal(const Operator& matrix, int size) {
  const Vector diagonal("diagonal", size);
  matrix.add_diagonal(diagonal);
  for (int i = 0; i < size; i += 1 + size / 7) {
    const Vector unit("unit", size), column("column", size);
    Kokkos::deep_copy(Kokkos::subview(unit, i), 1.0);
    matrix.add_product(unit, column);
    double expected = 0, found = 0;
    Kokkos::deep_copy(expected, Kokkos::subview(column, i));
    Kokkos::deep_copy(found, Kokkos::subview(diagonal, i));
    if (!(std::abs(found - expected) <= 1e-12 * expected)) return false;
  }
  return true;
}

bool converges(Problem problem, int degree, int finest) {
  constexpr double slack = 0.3;
  constexpr double rounding = 1e-12;  // below which no error can be expected to fall
  check_memory(finest, degree);
  const int cells[] = {finest * 2 / 3, finest};
  double errors[2] = {};
  std::printf("BP%d  %6d", static_cast<int>(problem), degree);
  for (int i = 0; i < 2; ++i) {
    const Discretization space = discretize(problem, degree, cells[i]);
    const Operator matrix = operator_of(space);
    if (!has_right_diagonal(matrix, space.numbering.unknowns))
      throw std::runtime_error("the diagonal is NOT the operator's");
    const Solution solution = solve(matrix, load_of(space));
    errors[i] = error_of(space, solution.values);
    std::printf("  %8d  %10d  %8.2e", space.numbering.unknowns, solution.iterations, errors[i]);
  }
  const double order = std::log(errors[0] / errors[1]) / std::log(1.0 * cells[1] / cells[0]);
  const bool passes = order >= degree + 1 - slack || errors[1] <= rounding;
  std::printf("  %5.2f%s\n", order, passes ? "" : "  TOO LOW");
  return passes;
}

bool all_converge(int cells) {
  std::puts("     degree  unknowns  iterations  L2 error  unknowns  iterations  L2 error  order");
  bool passes = true;
  for (const Problem problem : problems) {
    for (const int degree : built_degrees()) passes = converges(problem, degree, cells) && passes;
  }
  std::puts(passes ? "The errors fall at the design order." : "The errors do NOT fall at the design order.");
  return passes;
}

void benchmark(std::optional<int> given_cells) {
  constexpr int runs = 15;
  std::puts("     degree  unknowns  million unknowns a second");
  for (const Problem problem : problems) {
    for (const int degree : built_degrees()) {
      const int cells = given_cells.value_or(std::lround(99.0 / degree));
      check_memory(cells, degree);
      const Discretization space = discretize(problem, degree, cells);
      const Operator matrix = operator_of(space);
      const int size = space.numbering.unknowns;
      const Vector u = to_device<Vector>(Values(size, 1), size), v("v", size);
      Values seconds;
      for (int run = 0; run < runs; ++run) {
        const Kokkos::Timer timer;
        Kokkos::deep_copy(v, 0.0);
        matrix.add_product(u, v);
        Kokkos::fence();
        seconds.push_back(timer.seconds());
      }
      std::sort(seconds.begin(), seconds.end());
      std::printf("BP%d  %6d  %8d  %6.1f\n", static_cast<int>(problem), degree, size,
                  size / seconds[runs / 2] / 1e6);
    }
  }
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
  std::printf("In Kokkos's %s space:\n", poisson::Space::name());
  if (!options->benchmarks) return poisson::all_converge(options->cells.value_or(12)) ? 0 : 1;
  poisson::benchmark(options->cells);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "poisson: %s\n", error.what());
  return 1;
}
