#include "solver.h"

#include <string>

#include "cg.h"
#include "program.h"

namespace poisson {
namespace {

constexpr double tolerance = 1e-14;  // of the residual, relative to the first
constexpr int most_iterations = 100000;

using Sum = Kokkos::View<double>;

// Reads the sum of all ranks, and leaves 0 for the next kernel to add to.
double take(const Sum& sum) {
  double value = 0;
  Kokkos::deep_copy(value, sum);
  Kokkos::deep_copy(sum, 0.0);
  return common::over_ranks(common::Fold::sum, value);
}

}  // namespace

Solution solve(const Operator& matrix, const Values& load, std::int64_t owned) {
  const Space space;
  const auto size = static_cast<std::int64_t>(load.size());
  const Vector solution("solution", size), diagonal("diagonal", size);
  const Vector direction("direction", size), image("image", size);
  const auto residual = common::to_device<Vector>(load, size);
  const Sum sum("sum"), of_copies("counted by their owners");
  matrix.assembly.sum_shared(residual);
  matrix.add_diagonal(diagonal);
  tensir_turn(space, 0, size, 0.0, residual, diagonal, direction, image);
  tensir_dot(space, 0, owned, residual, direction, sum);
  double norm = take(sum);

  const double goal = tolerance * tolerance * norm;
  int iterations = 0;
  Values seconds;
  for (Kokkos::Timer timer; norm > goal && iterations < most_iterations; ++iterations, timer.reset()) {
    matrix.add_product(direction, image);
    tensir_dot(space, 0, owned, direction, image, sum);
    const double step = norm / take(sum);
    tensir_advance(space, 0, owned, step, direction, image, diagonal, solution, residual, sum);
    tensir_advance(space, owned, size - owned, step, direction, image, diagonal, solution, residual,
                   of_copies);
    const double last_norm = norm;
    norm = take(sum);
    tensir_turn(space, 0, size, norm / last_norm, residual, diagonal, direction, image);
    seconds.push_back(timer.seconds());
  }
  if (!(norm <= goal))
    throw common::ErrorOfAllRanks("no convergence after " + std::to_string(iterations) + " iterations");
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), solution);
  return {{host.data(), host.data() + size}, iterations, seconds.empty() ? 0 : common::median(seconds)};
}

}  // namespace poisson
