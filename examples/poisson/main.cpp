// Solves the CEED benchmark problems with a known solution on two meshes, and checks the order of
// convergence.
#include <cmath>
#include <cstdio>

#include "options.h"
#include "program.h"
#include "solver.h"
#include "vtk.h"

namespace poisson {
namespace {

constexpr Problem problems[] = {Problem::bp1, Problem::bp3, Problem::bp5};

Part checked_part(int cells, int degree) {
  constexpr double bytes_per_point = 130;
  constexpr double setup_bytes_per_element = 400;
  const double elements = std::pow(cells, 3);
  common::require_memory(cells, bytes_per_point * elements * std::pow(degree + 2, 3),
                         setup_bytes_per_element * elements);
  return own_part(cells);
}

// A wrong diagonal would only slow the solver. So the ranks take turns to compare an entry with the
// operator's own.
bool has_right_diagonal(const Operator& matrix, std::int64_t size) {
  constexpr int probes = 8;
  const Vector diagonal("diagonal", size);
  matrix.add_diagonal(diagonal);
  bool is_right = true;
  for (int probe = 0; probe < probes; ++probe) {
    const bool is_ours = (probe + 1) % common::ranks() == common::rank();
    const std::int64_t i = size - 1 - probe * size / probes;  // copies of shared nodes come last
    const Vector unit("unit", size), column("column", size);
    if (is_ours) Kokkos::deep_copy(Kokkos::subview(unit, i), 1.0);
    matrix.assembly.sum_shared(unit);
    matrix.add_product(unit, column);
    double expected = 0, found = 0;
    Kokkos::deep_copy(expected, Kokkos::subview(column, i));
    Kokkos::deep_copy(found, Kokkos::subview(diagonal, i));
    if (is_ours && !(std::abs(found - expected) <= 1e-12 * expected)) is_right = false;
  }
  return common::on_all_ranks(is_right);
}

Solution checked_solution(const Discretization& space) {
  const Operator matrix = operator_of(space);
  if (!has_right_diagonal(matrix, space.numbering.unknowns))
    throw common::ErrorOfAllRanks("the diagonal is NOT the operator's");
  return solve(matrix, load_of(space), space.numbering.owned);
}

bool converges(Problem problem, int degree, const Part& coarse, const Part& fine) {
  constexpr double slack = 0.3;
  constexpr double rounding = 1e-12;  // below which no error can be expected to fall
  Values errors;
  std::printf("BP%d  %6d", static_cast<int>(problem), degree);
  for (const Part* part : {&coarse, &fine}) {
    const Discretization space = discretize(problem, degree, *part);
    const Solution solution = checked_solution(space);
    errors.push_back(error_of(space, solution.values));
    std::printf("  %8ld  %10d  %8.2e", space.unknowns_of_all, solution.iterations, errors.back());
  }
  const double order = std::log(errors[0] / errors[1]) / std::log(1.0 * fine.cells / coarse.cells);
  const bool passes = order >= degree + 1 - slack || errors[1] <= rounding;
  std::printf("  %5.2f%s\n", order, passes ? "" : "  TOO LOW");
  return passes;
}

bool all_converge(int cells) {
  const Part fine = checked_part(cells, built_degrees().back());
  const Part coarse = own_part(cells * 2 / 3);
  std::puts("     degree  unknowns  iterations  L2 error  unknowns  iterations  L2 error  order");
  bool passes = true;
  for (const Problem problem : problems) {
    for (const int degree : built_degrees()) passes = converges(problem, degree, coarse, fine) && passes;
  }
  std::puts(passes ? "The errors fall at the design order." : "The errors do NOT fall at the design order.");
  return passes;
}

void solve_all(int cells, const std::string& vtk) {
  const int highest = built_degrees().back();
  const Part part = checked_part(cells, highest);
  common::Piece piece;
  if (!vtk.empty()) piece = vtk_piece(part, highest);
  std::string written;
  std::puts("     degree  unknowns  iterations  ms for each            L2 error");
  for (const Problem problem : problems) {
    for (const int degree : built_degrees()) {
      const Discretization space = discretize(problem, degree, part);
      const Solution solution = checked_solution(space);
      std::printf("BP%d  %6d  %8ld  %10d  %11.3f  %.12e\n", static_cast<int>(problem), degree,
                  space.unknowns_of_all, solution.iterations, 1e3 * solution.seconds_per_iteration,
                  error_of(space, solution.values));
      if (vtk.empty() || degree != highest) continue;
      piece.fields.push_back(vtk_field(space, solution.values));
      written = common::write_vtk(vtk, piece, 0);  // each time: a bad path should not cost a whole run
    }
  }
  if (!vtk.empty()) std::printf("Wrote %s\n", written.c_str());
}

void benchmark(std::optional<int> given_cells) {
  constexpr int runs = 61;
  std::puts("     degree  unknowns  million unknowns a second");
  for (const Problem problem : problems) {
    for (const int degree : built_degrees()) {
      const Part part = checked_part(given_cells.value_or(std::lround(99.0 / degree)), degree);
      const Discretization space = discretize(problem, degree, part);
      const Operator matrix = operator_of(space);
      const int size = space.numbering.unknowns;
      const Vector u = common::to_device<Vector>(Values(size, 1), size), v("v", size);
      Values seconds(runs);
      for (double& time : seconds) {
        time = common::seconds_on_ranks([&] {
          Kokkos::deep_copy(v, 0.0);
          matrix.add_product(u, v);
          Kokkos::fence();
        });
      }
      std::printf("BP%d  %6d  %8ld  %6.1f\n", static_cast<int>(problem), degree, space.unknowns_of_all,
                  static_cast<double>(space.unknowns_of_all) / common::median(seconds) / 1e6);
      common::print_largest_part(static_cast<int>(part.elements.size()), space.numbering.border, 1);
    }
  }
}

bool run(int argc, char** argv) {
  constexpr int default_cells = 12;
  const Options options = parse_options(argc, argv);
  if (options.task == Task::help) return std::fputs(usage, stdout) >= 0;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  std::printf("On %s, in Kokkos's %s space:\n", common::ranks_text().c_str(), Space::name());
  if (options.task == Task::convergence) return all_converge(options.cells.value_or(default_cells));
  if (options.task == Task::solve) solve_all(options.cells.value_or(default_cells), options.vtk);
  if (options.task == Task::benchmark) benchmark(options.cells);
  return true;
}

}  // namespace
}  // namespace poisson

int main(int argc, char** argv) { return common::run_on_ranks("poisson", argc, argv, poisson::run); }
