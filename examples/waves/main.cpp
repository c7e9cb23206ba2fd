// Elastic waves on tetrahedra: a simulation, a test of convergence, and a race between two back ends.
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>

#include "options.h"
#include "solver.h"
#include "vtk.h"

namespace waves {
namespace {

const Material material;

void check_memory(int cells, int order, int solvers) {
  const double needed = solvers * elements_per_cell * std::pow(cells, 3) * Solver::bytes_per_element(order);
  const double present =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (needed <= present) return;
  throw std::runtime_error(
      std::to_string(cells) + " cells need about " + std::to_string(std::lround(needed / 1e9)) +
      " GB of memory, and this machine has " + std::to_string(std::lround(present / 1e9)));
}

Mesh make_mesh(const Options& options, int cells) {
  std::vector<Element> elements = random_cube(cells, options.boundary);
  if (options.sorts) sort_by_location(elements);
  return connect(std::move(elements));
}

long steps_for(const Solver& solver, double time) {
  return std::lround(std::ceil(time / solver.longest_stable_step()));
}

std::string frame_path(const Options& options, int frame) {
  if (!options.frames) return options.vtk;
  char ending[20];
  std::snprintf(ending, sizeof ending, "_%04d.vtu", frame);
  return options.vtk.substr(0, options.vtk.rfind('.')) + ending;
}

bool simulate(const Options& options) {
  const Kernels kernels =
      find_kernels(options.backend, options.order.value_or(std::min(4, built_orders().back())));
  const int cells = options.cells.value_or(8);
  const double time = options.time.value_or(0.5);
  const int frames = options.frames.value_or(1);
  check_memory(cells, kernels.order, 1);
  const Mesh mesh = make_mesh(options, cells);
  const std::vector<PlaneWave> solution = known_solution(options.boundary, material);
  Solver solver(kernels, mesh, material);
  solver.add(solution);

  const auto write_frame = [&](int frame) {
    if (options.vtk.empty()) return;
    write_vtk(frame_path(options, frame), mesh, solver.sample(vtk_nodes()), time * frame / frames);
  };
  write_frame(0);  // even if the last one replaces it: a bad path should not cost a whole run
  const long steps_per_frame = steps_for(solver, time / frames);
  const long steps = steps_per_frame * frames;
  std::printf("Order %d on %zu elements, %ld steps, in Kokkos's %s space\n", kernels.order,
              mesh.elements.size(), steps, Space::name());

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
  std::printf("Relative L2 error at time %g: %.3e\n", time, error);
  if (!options.vtk.empty()) std::printf("Wrote %s\n", frame_path(options, steps > 0 ? frames : 0).c_str());
  return std::isfinite(error);
}

double error_after(const Options& options, const Kernels& kernels, const Mesh& mesh) {
  const double time = options.time.value_or(0.25);
  const std::vector<PlaneWave> solution = known_solution(options.boundary, material);
  Solver solver(kernels, mesh, material);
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
  const Mesh coarse = make_mesh(options, cells);
  const Mesh fine = make_mesh(options, 2 * cells);
  const int ways = std::min(count_ways_to_meet(coarse), count_ways_to_meet(fine));
  std::printf("Faces meet in %d of the %d possible ways.\n", ways, ways_to_meet);
  std::printf("order  %8zu elements  %8zu elements   rate\n", coarse.elements.size(), fine.elements.size());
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
    if (!std::isfinite(ours[i] - theirs[i])) return std::numeric_limits<double>::infinity();
    largest_difference = std::max(largest_difference, std::abs(ours[i] - theirs[i]));
    largest = std::max(largest, std::abs(ours[i]));
  }
  return largest_difference / largest;
}

bool compare(const Options& options) {
  constexpr int steps = 15;
  constexpr double rounding = 1e-12;
  const int order = options.order.value_or(6);
  const int cells = options.cells.value_or(21);
  const Kernels kernels[] = {find_kernels("kokkos", order), find_kernels("libxsmm", order)};
  check_memory(cells, order, 2);
  const Mesh mesh = make_mesh(options, cells);
  std::printf("Order %d on %zu elements, %d steps in turn, threads: %d\n", order, mesh.elements.size(), steps,
              Space().concurrency());
  Solver solvers[] = {{kernels[0], mesh, material}, {kernels[1], mesh, material}};
  for (Solver& solver : solvers) solver.add(known_solution(options.boundary, material));

  std::vector<double> seconds[2];
  for (int turn = 0; turn < 2 * steps; ++turn) {
    Solver& solver = solvers[turn % 2];
    const Kokkos::Timer timer;
    solver.step(solver.longest_stable_step());
    Kokkos::fence();
    seconds[turn % 2].push_back(timer.seconds());
  }
  std::printf("back end  fastest step  median step\n");
  for (int i = 0; i < 2; ++i) {
    std::sort(seconds[i].begin(), seconds[i].end());
    std::printf("%-8s  %9.1f ms  %8.1f ms\n", kernels[i].backend.c_str(), 1e3 * seconds[i][0],
                1e3 * seconds[i][steps / 2]);
  }
  std::printf("speed-up  %11.2fx  %10.2fx\n", seconds[1][0] / seconds[0][0],
              seconds[1][steps / 2] / seconds[0][steps / 2]);
  const double apart = difference(solvers[0], solvers[1]);
  std::printf("The states differ by %.1e of the largest value%s\n", apart,
              apart <= rounding ? "." : ": TOO MUCH");
  return apart <= rounding;
}

}  // namespace
}  // namespace waves

int main(int argc, char** argv) try {
  using waves::Task;
  const waves::Options options = waves::parse_options(argc, argv);
  if (options.task == Task::help) {
    std::fputs(waves::usage, stdout);
    return 0;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // progress shows in a log file too
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (options.task == Task::convergence) return waves::converges(options) ? 0 : 1;
  if (options.task == Task::compare) return waves::compare(options) ? 0 : 1;
  return waves::simulate(options) ? 0 : 1;
} catch (const waves::UsageError& error) {
  if (*error.what() != '\0') std::fprintf(stderr, "waves: %s\n", error.what());
  std::fputs("waves --help lists the flags.\n", stderr);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "waves: %s\n", error.what());
  return 1;
}
