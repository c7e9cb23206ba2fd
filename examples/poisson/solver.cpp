#include "solver.h"

#include <stdexcept>
#include <string>

namespace poisson {
namespace {

using Field = Kokkos::View<double*>;
using Numbers = Kokkos::View<int*>;

constexpr double tolerance = 1e-14;  // of the residual, relative to the first
constexpr int most_iterations = 100000;

// The stiffness matrix of the whole mesh, which is never formed.
class Stiffness {
 public:
  Stiffness(const Mesh& mesh, const Laplace& laplace)
      : laplace_(laplace),
        node_of_copy_(to_device<Numbers>(mesh.node_of_copy, mesh.node_of_copy.size())),
        first_copy_(to_device<Numbers>(mesh.first_copy, mesh.first_copy.size())),
        copies_(to_device<Numbers>(mesh.copies, mesh.copies.size())),
        derivative_(to_device<Table>(mesh.derivative, mesh.line_nodes, mesh.line_nodes)),
        metric_(to_device<Table>(mesh.metric, 6 * mesh.element_nodes, mesh.elements)),
        u_("u", mesh.element_nodes, mesh.elements),
        w_("w", mesh.element_nodes, mesh.elements) {}

  void apply(const Field& x, const Field& result) const {
    // A lambda for a device must capture the Views themselves, not `this`.
    const Numbers node_of_copy = node_of_copy_, first_copy = first_copy_, copies = copies_;
    const Table u = u_, w = w_;
    Kokkos::parallel_for(
        "to the elements", copies.size(),
        KOKKOS_LAMBDA(int copy) { u.data()[copy] = x(node_of_copy(copy)); });
    laplace_.run(Space(), 0, u.extent_int(1), w, u, metric_, derivative_);
    // Each node sums its own copies, so no atomics are needed.
    Kokkos::parallel_for(
        "to the nodes", result.size(), KOKKOS_LAMBDA(int node) {
          double sum = 0;
          for (int i = first_copy(node); i < first_copy(node + 1); ++i) sum += w.data()[copies(i)];
          result(node) = sum;
        });
  }

 private:
  const Laplace& laplace_;
  Numbers node_of_copy_, first_copy_, copies_;
  Table derivative_, metric_, u_, w_;
};

// Improves x, where `scale` is the preconditioner's diagonal; x stays as it is where that is 0.
int conjugate_gradients(const Stiffness& stiffness, const Field& scale, const Field& load, const Field& x) {
  const std::size_t size = x.size();
  const Field residual("residual", size);
  const Field direction("direction", size);
  const Field image("image", size);

  stiffness.apply(x, image);
  double norm = 0;  // squared, of the preconditioned residual
  Kokkos::parallel_reduce(
      "first residual", size,
      KOKKOS_LAMBDA(int i, double& sum) {
        residual(i) = load(i) - image(i);
        direction(i) = scale(i) * residual(i);
        sum += direction(i) * residual(i);
      },
      norm);

  const double goal = tolerance * tolerance * norm;
  int iterations = 0;
  for (; norm > goal && iterations < most_iterations; ++iterations) {
    stiffness.apply(direction, image);
    double curvature = 0;
    Kokkos::parallel_reduce(
        "curvature", size, KOKKOS_LAMBDA(int i, double& sum) { sum += direction(i) * image(i); }, curvature);

    const double step = norm / curvature;
    const double last_norm = norm;
    Kokkos::parallel_reduce(
        "step", size,
        KOKKOS_LAMBDA(int i, double& sum) {
          x(i) += step * direction(i);
          residual(i) -= step * image(i);
          sum += scale(i) * residual(i) * residual(i);
        },
        norm);

    const double kept = norm / last_norm;
    Kokkos::parallel_for(
        "turn", size, KOKKOS_LAMBDA(int i) { direction(i) = scale(i) * residual(i) + kept * direction(i); });
  }
  if (norm <= goal) return iterations;
  throw std::runtime_error("no convergence after " + std::to_string(iterations) + " iterations");
}

}  // namespace

Solution solve(const Mesh& mesh, const Laplace& laplace, const std::vector<double>& source,
               const std::vector<double>& boundary) {
  const std::size_t nodes = mesh.positions.size();
  std::vector<double> scale(nodes), load(nodes), start(nodes);
  for (std::size_t i = 0; i < nodes; ++i) {
    if (mesh.is_on_boundary[i] != 0) {
      start[i] = boundary[i];
    } else {
      scale[i] = 1 / mesh.diagonal[i];
      load[i] = mesh.mass[i] * source[i];
    }
  }
  const auto x = to_device<Field>(start, nodes);
  const int iterations = conjugate_gradients(Stiffness(mesh, laplace), to_device<Field>(scale, nodes),
                                             to_device<Field>(load, nodes), x);
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), x);
  return {{host.data(), host.data() + nodes}, iterations};
}

}  // namespace poisson
