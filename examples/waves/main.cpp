// Elastic waves on tetrahedra: a simulation, a test of convergence, and timings.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>

#include "options.h"
#include "program.h"
#include "solver.h"
#include "vtk.h"

namespace waves {
namespace {

const Material material;

// Of --compare and --benchmark.
constexpr int timed_order = 6;
constexpr int timed_cells = 21;
constexpr int timed_steps = 31;

void check_memory(int cells, int order, int solvers) {
  constexpr double setup_bytes_per_element = 800;
  const double elements = elements_per_cell * std::pow(cells, 3);
  common::require_memory(cells, solvers * elements * Solver::bytes_per_element(order),
                         elements * setup_bytes_per_element);
}

// Empty but on rank 0.
Mesh whole_mesh(const Options& options, int cells) {
  if (common::rank() != 0) return {};
  std::vector<Element> elements = random_cube(cells, options.boundary);
  if (options.sorts) sort_by_location(elements);
  return connect(std::move(elements));
}

long steps_for(const Solver& solver, double time) {
  return std::lround(std::ceil(time / solver.longest_stable_step()));
}

std::string frame_path(const Options& options, int frame) {
  if (!options.frames) return options.vtk;
  char number[20];
  std::snprintf(number, sizeof number, "_%04d", frame);
  return std::string(options.vtk).insert(options.vtk.rfind('.'), number);
}

bool simulate(const Options& options) {
  const Kernels kernels =
      find_kernels(options.backend, options.order.value_or(std::min(4, built_orders().back())));
  const int cells = options.cells.value_or(8);
  const double time = options.time.value_or(0.5);
  const int frames = options.frames.value_or(1);
  check_memory(cells, kernels.order, 1);
  const Part part = own_part(whole_mesh(options, cells));
  const std::vector<PlaneWave> solution = known_solution(options.boundary, material);
  Solver solver(kernels, part, material);
  solver.add(solution);

  std::string written;
  const auto write_frame = [&](int frame) {
    if (options.vtk.empty()) return;
    written = common::write_vtk(frame_path(options, frame), vtk_piece(part.mesh, solver.sample(vtk_nodes())),
                                time * frame / frames);
  };
  write_frame(0);  // even if the last one replaces it: a bad path should not cost a whole run
  const long steps_per_frame = steps_for(solver, time / frames);
  const long steps = steps_per_frame * frames;
  std::printf("Order %d on %d elements, %ld steps, on %s, in Kokkos's %s space\n", kernels.order,
              part.elements_of_all, steps, common::ranks_text().c_str(), Space::name());

  const Kokkos::Timer timer;
  double last_report = 0;
  for (long step = 1; step <= steps; ++step) {
    solver.step(time / static_cast<double>(steps));
    if (step % steps_per_frame == 0) write_frame(static_cast<int>(step / steps_per_frame));
    if (10 * step / steps == 10 * (step - 1) / steps && timer.seconds() < last_report + 5) continue;
    Kokkos::fence();
    last_report = timer.seconds();
    std::printf("  step %ld of %ld (%ld%%), after %.1f s\n", step, steps, 100 * step / steps, last_report);
  }
  const double error = solver.error(solution, time);
  std::printf("Relative L2 error at time %g: %.12e\n", time, error);
  if (!options.vtk.empty()) std::printf("Wrote %s\n", written.c_str());
  return std::isfinite(error);
}

double error_after(const Options& options, const Kernels& kernels, const Part& part) {
  const double time = options.time.value_or(0.25);
  const std::vector<PlaneWave> solution = known_solution(options.boundary, material);
  Solver solver(kernels, part, material);
  solver.add(solution);
  const long steps = steps_for(solver, time);
  for (long step = 0; step < steps; ++step) solver.step(time / static_cast<double>(steps));
  return solver.error(solution, time);
}

bool converges(const Options& options) {
  constexpr double slack = 0.25;  // in the order: a rate between two finite meshes is not yet the limit
  const std::vector<int> orders = options.order ? std::vector{*options.order} : built_orders();
  const int cells = options.cells.value_or(4);
  check_memory(2 * cells, find_kernels(options.backend, orders.back()).order, 1);
  int ways = ways_to_meet;
  const auto part_of = [&](int edge) {
    const Mesh whole = whole_mesh(options, edge);
    ways = std::min(ways, static_cast<int>(common::over_ranks(common::Fold::max, count_ways_to_meet(whole))));
    return own_part(whole);
  };
  const Part coarse = part_of(cells);
  const Part fine = part_of(2 * cells);
  std::printf("Faces meet in %d of the %d possible ways.\n", ways, ways_to_meet);
  std::printf("order  %8d elements  %8d elements   rate\n", coarse.elements_of_all, fine.elements_of_all);
  bool passes = ways == ways_to_meet;
  for (const int order : orders) {
    const Kernels kernels = find_kernels(options.backend, order);
    const double before = error_after(options, kernels, coarse);
    const double after = error_after(options, kernels, fine);
    const double rate = std::log2(before / after);
    const bool is_enough = std::isfinite(rate) && rate >= order - slack;
    std::printf("%5d  %17.3e  %17.3e  %5.2f%s\n", order, before, after, rate, is_enough ? "" : "  TOO LOW");
    passes = passes && is_enough;
  }
  return passes;
}

// The largest difference between two states, relative to the largest value.
double difference(Solver& a, Solver& b) {
  const std::vector<double> ours = a.sample(vtk_nodes());
  const std::vector<double> theirs = b.sample(vtk_nodes());
  double largest_difference = 0;
  double largest = 0;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    if (!std::isfinite(ours[i] - theirs[i])) largest_difference = std::numeric_limits<double>::infinity();
    largest_difference = std::max(largest_difference, std::abs(ours[i] - theirs[i]));
    largest = std::max(largest, std::abs(ours[i]));
  }
  largest_difference = common::over_ranks(common::Fold::max, largest_difference);
  return largest_difference / common::over_ranks(common::Fold::max, largest);
}

double seconds_of_step(Solver& solver) {
  return common::seconds_on_ranks([&] {
    solver.step(solver.longest_stable_step());
    Kokkos::fence();
  });
}

void print_timed(int order, const Part& part) {
  std::printf("Order %d on %d elements, %d steps, on %s, threads of each: %d\n", order, part.elements_of_all,
              timed_steps, common::ranks_text().c_str(), Space().concurrency());
  common::print_largest_part(static_cast<int>(part.mesh.elements.size()), part.border,
                             Solver::scalars_per_face(order));
}

bool benchmark(const Options& options) {
  const Kernels kernels = find_kernels(options.backend, options.order.value_or(timed_order));
  const int cells = options.cells.value_or(timed_cells);
  check_memory(cells, kernels.order, 1);
  const Part part = own_part(whole_mesh(options, cells));
  print_timed(kernels.order, part);
  Solver solver(kernels, part, material);
  solver.add(known_solution(options.boundary, material));
  std::vector<double> seconds(timed_steps);
  for (double& time : seconds) time = seconds_of_step(solver);
  std::printf("The median step takes %.2f ms, and the fastest %.2f ms.\n", 1e3 * common::median(seconds),
              1e3 * *std::min_element(seconds.begin(), seconds.end()));
  return true;
}

bool compare(const Options& options) {
  constexpr double rounding = 1e-12;
  const int order = options.order.value_or(timed_order);
  const int cells = options.cells.value_or(timed_cells);
  const Kernels kernels[] = {find_kernels("kokkos", order), find_kernels("libxsmm", order)};
  check_memory(cells, order, 2);
  const Part part = own_part(whole_mesh(options, cells));
  print_timed(order, part);
  Solver solvers[] = {{kernels[0], part, material}, {kernels[1], part, material}};
  for (Solver& solver : solvers) solver.add(known_solution(options.boundary, material));

  std::vector<double> seconds[2];
  for (int turn = 0; turn < 2 * timed_steps; ++turn)
    seconds[turn % 2].push_back(seconds_of_step(solvers[turn % 2]));
  std::printf("back end  fastest step  median step\n");
  for (int i = 0; i < 2; ++i) {
    std::sort(seconds[i].begin(), seconds[i].end());
    std::printf("%-8s  %9.1f ms  %8.1f ms\n", kernels[i].backend.c_str(), 1e3 * seconds[i][0],
                1e3 * seconds[i][timed_steps / 2]);
  }
  std::printf("speed-up  %11.2fx  %10.2fx\n", seconds[1][0] / seconds[0][0],
              seconds[1][timed_steps / 2] / seconds[0][timed_steps / 2]);
  const double apart = difference(solvers[0], solvers[1]);
  std::printf("The states differ by %.1e of the largest value%s\n", apart,
              apart <= rounding ? "." : ": TOO MUCH");
  return apart <= rounding;
}

bool run(int argc, char** argv) {
  const Options options = parse_options(argc, argv);
  if (options.task == Task::help) return std::fputs(usage, stdout) >= 0;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (options.task == Task::convergence) return converges(options);
  if (options.task == Task::compare) return compare(options);
  if (options.task == Task::benchmark) return benchmark(options);
  return simulate(options);
}

}  // namespace
}  // namespace waves

int main(int argc, char** argv) { return common::run_on_ranks("waves", argc, argv, waves::run); }
