#include "solver.h"

#include <cmath>
#include <limits>
#include <utility>

#include "matrices.h"
#include "time_step.h"

namespace waves {
namespace {

namespace dg = tensir::ader_dg;
using common::filled;
using common::Fold;
using common::over_ranks;

// Of the time that a P wave takes through the smallest element, divided by 2 * degree + 1.
constexpr double courant_number = 0.5;

// A sum of plane waves at one time, at some nodes of each element.
class Field {
 public:
  Field(const std::vector<PlaneWave>& waves, double time, const std::vector<Node>& nodes,
        const Kokkos::View<double* [4][3]>& corners)
      : time_(time), corners_(corners) {
    waves_ = common::to_device<Kokkos::View<PlaneWave*>>(waves, waves.size());
    nodes_ = filled(Table("nodes", 4, nodes.size()), [&](const auto& host) {
      for (std::size_t n = 0; n < nodes.size(); ++n) {
        for (int axis = 0; axis < 3; ++axis) host(axis, n) = static_cast<double>(nodes[n].point[axis]);
        host(3, n) = static_cast<double>(nodes[n].weight);
      }
    });
  }

  KOKKOS_FUNCTION int nodes() const { return nodes_.extent_int(1); }
  KOKKOS_FUNCTION double weight(int node) const { return nodes_(3, node); }

  KOKKOS_FUNCTION Kokkos::Array<double, quantities> operator()(int element, int node) const {
    double position[3];
    for (int i = 0; i < 3; ++i) {
      position[i] = corners_(element, 0, i);
      for (int axis = 0; axis < 3; ++axis) {
        position[i] += nodes_(axis, node) * (corners_(element, axis + 1, i) - corners_(element, 0, i));
      }
    }
    Kokkos::Array<double, quantities> values{};
    for (int w = 0; w < waves_.extent_int(0); ++w) {
      const PlaneWave& wave = waves_(w);
      double phase = -wave.frequency * time_;
      for (int i = 0; i < 3; ++i) phase += wave.wave_vector[i] * position[i];
      const double sine = sin(phase);
      for (int p = 0; p < quantities; ++p) values[p] += wave.amplitude[p] * sine;
    }
    return values;
  }

 private:
  double time_;
  Kokkos::View<double* [4][3]> corners_;
  Kokkos::View<PlaneWave*> waves_;
  Table nodes_;
};

// The nodes of the quadrature, as many at a time as the kernels take.
std::vector<std::vector<Node>> quadrature_batches(int order) {
  std::vector<std::vector<Node>> batches;
  for (const Node& node : dg::tetrahedron_quadrature(order)) {
    if (batches.empty() || batches.back().size() == points_per_call) batches.emplace_back();
    batches.back().push_back(node);
  }
  return batches;
}

Table basis_at(int order, const std::vector<Node>& nodes) {
  return filled(Table("basis", points_per_call, dg::element_modes(order)), [&](const auto& host) {
    for (std::size_t n = 0; n < nodes.size(); ++n) {
      const std::vector<dg::Sample> basis = dg::tetrahedron_basis(order, nodes[n].point);
      for (std::size_t k = 0; k < basis.size(); ++k) host(n, k) = static_cast<double>(basis[k].value);
    }
  });
}

Table projection_from(int order, const std::vector<Node>& nodes, const std::vector<dg::Real>& masses) {
  return filled(Table("weights", masses.size(), points_per_call), [&](const auto& host) {
    for (std::size_t n = 0; n < nodes.size(); ++n) {
      const std::vector<dg::Sample> basis = dg::tetrahedron_basis(order, nodes[n].point);
      for (std::size_t k = 0; k < basis.size(); ++k) {
        host(k, n) = static_cast<double>(nodes[n].weight * basis[k].value / masses[k]);
      }
    }
  });
}

double stable_step(const Mesh& mesh, double slowness) {
  const int elements = static_cast<int>(mesh.elements.size());
  const Table normals = filled(Table("scaled normals", 3 * 4, elements), [&](const auto& host) {
    for (int e = 0; e < elements; ++e) {
      const std::array<Vector, 4> scaled = scaled_normals(mesh.elements[e]);
      for (int i = 0; i < 3 * 4; ++i) host(i, e) = scaled[i / 3][i % 3];
    }
  });
  double step = std::numeric_limits<double>::infinity();
  const Kokkos::View<double> shortest("step");
  Kokkos::deep_copy(shortest, step);
  tensir_limit_step(Space(), 0, elements, normals, slowness, shortest);
  Kokkos::deep_copy(step, shortest);
  return over_ranks(Fold::min, step);
}

}  // namespace

Solver::Solver(const Kernels& kernels, const Part& part, const Material& material)
    : kernels_(kernels),
      elements_(static_cast<int>(part.mesh.elements.size())),
      longest_stable_step_(
          stable_step(part.mesh, courant_number / p_speed(material) / (2 * kernels.order - 1))),
      halo_(elements_, part.border, scalars_per_face(kernels.order)) {
  const Mesh& mesh = part.mesh;
  const int face_span = 4 * scalars_per_face(kernels.order);
  values_ = make_group("values", points_per_call * quantities);
  state_ = make_group("state", dg::element_modes(kernels.order) * quantities);
  kept_ = make_group("kept", face_span);
  sent_ = Table("sent", face_span, elements_ + ghosts_of(part));
  received_ = Table("received", face_span, elements_ + ghosts_of(part));

  corners_ = filled(Kokkos::View<double* [4][3]>("corners", elements_), [&](const auto& host) {
    for (int e = 0; e < elements_; ++e) {
      for (int i = 0; i < 12; ++i) host(e, i / 3, i % 3) = mesh.elements[e].corners[i / 3][i % 3];
    }
  });
  volumes_ = filled(Kokkos::View<double*>("volumes", elements_), [&](const auto& host) {
    for (int e = 0; e < elements_; ++e) host(e) = volume(mesh.elements[e]);
  });
  links_ =
      filled(GroupOf<std::int32_t>("links", kernels.lanes, 3 * 4, state_.extent(2)), [&](const auto& host) {
        for (int e = 0; e < elements_; ++e) {
          for (int face = 0; face < 4; ++face) {
            at(host, 3 * face, e) = mesh.links[e][face].neighbor;
            at(host, 3 * face + 1, e) = mesh.links[e][face].side;
            at(host, 3 * face + 2, e) = mesh.links[e][face].orientation;
          }
        }
      });

  std::vector<Operators> operators(elements_);
  for (int e = 0; e < elements_; ++e) operators[e] = operators_of(mesh.elements[e], mesh.links[e], material);
  const auto group_of = [&](const char* label, std::vector<double> Operators::*member) {
    const int span = static_cast<int>((operators[0].*member).size());
    return filled(make_group(label, span), [&](const auto& host) {
      for (int e = 0; e < elements_; ++e) {
        for (int i = 0; i < span; ++i) at(host, i, e) = (operators[e].*member)[i];
      }
    });
  };
  divergence_ = group_of("divergence", &Operators::divergence);
  hooke_ = group_of("hooke", &Operators::hooke);
  normals_ = group_of("normals", &Operators::normals);
  impedances_ = group_of("impedances", &Operators::impedances);
  response_ = group_of("response", &Operators::response);
}

double Solver::bytes_per_element(int order) {
  constexpr int for_any_order = 1000;
  return sizeof(double) *
         (quantities * dg::element_modes(order) + 3 * 12 * dg::face_modes(order) + for_any_order);
}

int Solver::scalars_per_face(int order) { return 3 * dg::face_modes(order); }

Group Solver::make_group(const char* label, int span) const {
  return Group(std::string(label), kernels_.lanes, span, (elements_ + kernels_.lanes - 1) / kernels_.lanes);
}

void Solver::step(double dt) {
  const auto advance = [&](std::int64_t first, std::int64_t count) {
    kernels_.advance(Space(), first, count, state_, kept_, sent_, received_, links_, divergence_, hooke_,
                     normals_, impedances_, response_, dt);
  };
  const common::Halo::Buffer& arrived = halo_.run(advance, sent_.data());
  double* ghosts = sent_.data() + sent_.extent(0) * elements_;
  Kokkos::deep_copy(Space(), common::Halo::Buffer(ghosts, arrived.size()), arrived);
  std::swap(sent_, received_);
  is_within_step_ = dt != 0;
}

// @advance leaves the flux through the faces to its next call.
void Solver::end_step() {
  if (is_within_step_) step(0);
}

void Solver::add(const std::vector<PlaneWave>& waves) {
  const std::vector<dg::Real> masses = dg::element_masses(kernels_.order);
  const Group values = values_;
  for (const std::vector<Node>& nodes : quadrature_batches(kernels_.order)) {
    const Field field(waves, 0, nodes, corners_);
    Kokkos::parallel_for(
        "waves at nodes", elements_, KOKKOS_LAMBDA(int element) {
          for (int n = 0; n < field.nodes(); ++n) {
            const auto exact = field(element, n);
            for (int p = 0; p < quantities; ++p) at(values, n + points_per_call * p, element) = exact[p];
          }
        });
    kernels_.project(Space(), 0, elements_, state_, values, projection_from(kernels_.order, nodes, masses));
  }
}

Group Solver::evaluate(const std::vector<Node>& nodes) {
  end_step();
  kernels_.evaluate(Space(), 0, elements_, values_, state_, basis_at(kernels_.order, nodes));
  return values_;
}

double Solver::error(const std::vector<PlaneWave>& waves, double time) {
  const auto volumes = volumes_;
  double total_difference = 0;
  double total_size = 0;
  for (const std::vector<Node>& nodes : quadrature_batches(kernels_.order)) {
    const Field field(waves, time, nodes, corners_);
    const Group values = evaluate(nodes);
    double batch_difference = 0;
    double batch_size = 0;
    Kokkos::parallel_reduce(
        "error", elements_,
        KOKKOS_LAMBDA(int element, double& difference, double& size) {
          for (int n = 0; n < field.nodes(); ++n) {
            const auto exact = field(element, n);
            const double weight = volumes(element) * field.weight(n);
            for (int p = 0; p < quantities; ++p) {
              const double miss = at(values, n + points_per_call * p, element) - exact[p];
              difference += weight * miss * miss;
              size += weight * exact[p] * exact[p];
            }
          }
        },
        batch_difference, batch_size);
    total_difference += batch_difference;
    total_size += batch_size;
  }
  total_difference = over_ranks(Fold::sum, total_difference);
  return std::sqrt(total_difference / over_ranks(Fold::sum, total_size));
}

std::vector<double> Solver::sample(const std::vector<Node>& nodes) {
  const auto values = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), evaluate(nodes));
  std::vector<double> samples;
  for (int e = 0; e < elements_; ++e) {
    for (int n = 0; n < static_cast<int>(nodes.size()); ++n) {
      for (int p = 0; p < quantities; ++p) samples.push_back(at(values, n + points_per_call * p, e));
    }
  }
  return samples;
}

}  // namespace waves
