#include "solver.h"

#include <stdexcept>
#include <string>

#include "cg.h"

namespace poisson {
namespace {

constexpr double tolerance = 1e-14;  // of the residual, relative to the first
constexpr int most_iterations = 100000;

using Sum = Kokkos::View<double>;

// Reads the sum, and leaves 0 for the next kernel to add to.
double take(const Sum& sum) {
  double value = 0;
  Kokkos::deep_copy(value, sum);
  Kokkos::deep_copy(sum, 0.0);
  return value;
}

}  // namespace

Solution solve(const Operator& matrix, const Values& load) {
  const Space space;
  const auto size = static_cast<std::int64_t>(load.size());
  const Vector solution("solution", size), diagonal("diagonal", size);
  const Vector direction("direction", size), image("image", size);
  const auto residual = to_device<Vector>(load, size);
  const Sum sum("sum");
  matrix.add_diagonal(diagonal);
  tensir_turn(space, 0, size, 0.0, residual, diagonal, direction, image);
  tensir_dot(space, 0, size, residual, direction, sum);
  double norm = take(sum);

  const double goal = tolerance * tolerance * norm;
  int iterations = 0;
  for (; norm > goal && iterations < most_iterations; ++iterations) {
    matrix.add_product(direction, image);
    tensir_dot(space, 0, size, direction, image, sum);
    tensir_advance(space, 0, size, norm / take(sum), direction, image, diagonal, solution, residual, sum);
    const double last_norm = norm;
    norm = take(sum);
    tensir_turn(space, 0, size, norm / last_norm, residual, diagonal, direction, image);
  }
  if (!(norm <= goal))
    throw std::runtime_error("no convergence after " + std::to_string(iterations) + " iterations");
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), solution);
  return {{host.data(), host.data() + size}, iterations};
}

}  // namespace poisson
