#include "benchmark.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>
#include <limits>
#include <stdexcept>
#include <vector>

#include "solver.h"

namespace poisson {
namespace {

constexpr int order = 7;
constexpr int n = order + 1;
constexpr int nodes = n * n * n;

KOKKOS_INLINE_FUNCTION constexpr int node(int i, int j, int k) { return i + n * (j + n * k); }

using Team = Kokkos::TeamPolicy<Space>::member_type;

// The operator as one writes it for a CPU without tensir: static sizes, a thread for each element, local
// arrays that nothing can alias, and innermost loops along i, which the compiler vectorizes.
void plain_by_threads(const Table& all_w, const Table& all_u, const Table& all_g, const Table& derivative) {
  Kokkos::parallel_for(
      "plain, by threads", all_u.extent(1), KOKKOS_LAMBDA(int element) {
        double* w = &all_w(0, element);
        const double* u = &all_u(0, element);
        const double* g = &all_g(0, element);
        double fr[nodes], fs[nodes], ft[nodes], d[n][n], transposed[n][n];
        for (int l = 0; l < n; ++l) {
          for (int i = 0; i < n; ++i) transposed[i][l] = d[l][i] = derivative.data()[i + n * l];
        }
        for (int k = 0; k < n; ++k) {
          for (int j = 0; j < n; ++j) {
            double r[n] = {}, s[n] = {}, t[n] = {};
            for (int l = 0; l < n; ++l) {
              for (int i = 0; i < n; ++i) {
                r[i] += d[l][i] * u[node(l, j, k)];
                s[i] += d[l][j] * u[node(i, l, k)];
                t[i] += d[l][k] * u[node(i, j, l)];
              }
            }
            for (int i = 0; i < n; ++i) {
              const int at = node(i, j, k);
              fr[at] = g[at] * r[i] + g[at + nodes] * s[i] + g[at + 2 * nodes] * t[i];
              fs[at] = g[at + nodes] * r[i] + g[at + 3 * nodes] * s[i] + g[at + 4 * nodes] * t[i];
              ft[at] = g[at + 2 * nodes] * r[i] + g[at + 4 * nodes] * s[i] + g[at + 5 * nodes] * t[i];
            }
          }
        }
        for (int k = 0; k < n; ++k) {
          for (int j = 0; j < n; ++j) {
            double r[n] = {}, s[n] = {}, t[n] = {};
            for (int l = 0; l < n; ++l) {
              for (int i = 0; i < n; ++i) {
                r[i] += transposed[l][i] * fr[node(l, j, k)];
                s[i] += transposed[l][j] * fs[node(i, l, k)];
                t[i] += transposed[l][k] * ft[node(i, j, l)];
              }
            }
            for (int i = 0; i < n; ++i) w[node(i, j, k)] = r[i] + s[i] + t[i];
          }
        }
      });
}

// And as one writes it for any space: a team for each element, vectors along i, and the flux in scratch
// memory.
void plain_by_teams(const Table& all_w, const Table& all_u, const Table& all_g, const Table& derivative) {
  constexpr std::size_t scratch_bytes = sizeof(double) * (3 * nodes + 2 * n * n);
  constexpr bool is_host = Kokkos::SpaceAccessibility<Kokkos::HostSpace, Space::memory_space>::accessible;
  const Kokkos::TeamPolicy<Space> teams(all_u.extent_int(1), is_host ? 1 : 4 * n, is_host ? 1 : n);
  Kokkos::parallel_for(
      "plain, by teams", Kokkos::TeamPolicy<Space>(teams).set_scratch_size(0, Kokkos::PerTeam(scratch_bytes)),
      KOKKOS_LAMBDA(const Team& team) {
        double* w = &all_w(0, team.league_rank());
        const double* u = &all_u(0, team.league_rank());
        const double* g = &all_g(0, team.league_rank());
        auto* flux = static_cast<double*>(team.team_scratch(0).get_shmem(scratch_bytes));
        double* d = flux + 3 * nodes;
        double* transposed = d + n * n;
        const auto for_lines = [&](int lines, const auto& body) {
          Kokkos::parallel_for(Kokkos::TeamThreadRange(team, lines), [&](int line) {
            Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, n),
                                 [&](int i) { body(i, line % n, line / n); });
          });
          team.team_barrier();
        };
        for_lines(n, [&](int i, int l, int) { transposed[l + n * i] = d[i + n * l] = derivative(i, l); });
        for_lines(n * n, [&](int i, int j, int k) {
          double r = 0, s = 0, t = 0;
          for (int l = 0; l < n; ++l) {
            r += d[i + n * l] * u[node(l, j, k)];
            s += d[j + n * l] * u[node(i, l, k)];
            t += d[k + n * l] * u[node(i, j, l)];
          }
          const int at = node(i, j, k);
          flux[at] = g[at] * r + g[at + nodes] * s + g[at + 2 * nodes] * t;
          flux[at + nodes] = g[at + nodes] * r + g[at + 3 * nodes] * s + g[at + 4 * nodes] * t;
          flux[at + 2 * nodes] = g[at + 2 * nodes] * r + g[at + 4 * nodes] * s + g[at + 5 * nodes] * t;
        });
        for_lines(n * n, [&](int i, int j, int k) {
          double r = 0, s = 0, t = 0;
          for (int l = 0; l < n; ++l) {
            r += transposed[i + n * l] * flux[node(l, j, k)];
            s += transposed[j + n * l] * flux[nodes + node(i, l, k)];
            t += transposed[k + n * l] * flux[2 * nodes + node(i, j, l)];
          }
          w[node(i, j, k)] = r + s + t;
        });
      });
}

// The same bytes with next to no arithmetic, each array in one unbroken stream: the memory roofline.
void stream(const Table& w, const Table& u, const Table& g) {
  constexpr int run = 8;
  Kokkos::parallel_for(
      "stream", Kokkos::RangePolicy<Space, Kokkos::IndexType<std::int64_t>>(0, u.size() / run),
      KOKKOS_LAMBDA(std::int64_t at) {
        double sums[run];
        for (int i = 0; i < run; ++i) sums[i] = u.data()[at * run + i];
        for (int part = 0; part < 6; ++part) {
          for (int i = 0; i < run; ++i) sums[i] += g.data()[(6 * at + part) * run + i];
        }
        for (int i = 0; i < run; ++i) w.data()[at * run + i] = sums[i];
      });
}

// The cases take turns, so that a slow spell of the machine meets them all.
std::vector<double> fastest_times(const std::vector<std::function<void()>>& cases) {
  std::vector<double> fastest(cases.size(), std::numeric_limits<double>::infinity());
  for (const Kokkos::Timer whole; whole.seconds() < 3;) {
    for (std::size_t i = 0; i < cases.size(); ++i) {
      const Kokkos::Timer timer;
      cases[i]();
      Kokkos::fence();
      fastest[i] = std::min(fastest[i], timer.seconds());
    }
  }
  return fastest;
}

// The largest difference, relative to the largest value.
double difference(const Table& a, const Table& b) {
  const auto ours = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), a);
  const auto theirs = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), b);
  double largest_difference = 0;
  double largest = 0;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    const double apart = std::abs(ours.data()[i] - theirs.data()[i]);
    if (!std::isfinite(apart)) return apart;
    largest_difference = std::max(largest_difference, apart);
    largest = std::max(largest, std::abs(theirs.data()[i]));
  }
  return largest_difference / largest;
}

}  // namespace

bool benchmark(int cells) {
  const Laplace* laplace = tensir_laplace_find(order);
  if (laplace == nullptr) throw std::runtime_error("--benchmark needs 7 in POISSON_ORDERS");
  const Mesh mesh = deformed_cube(cells, order);
  std::vector<double> values(mesh.copies.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<double>(i));
  const auto u = to_device<Table>(values, nodes, mesh.elements);
  const auto g = to_device<Table>(mesh.metric, 6 * nodes, mesh.elements);
  const auto d = to_device<Table>(mesh.derivative, n, n);
  const Table w("w", nodes, mesh.elements);
  const Table team_w("w by teams", nodes, mesh.elements);
  const Table thread_w("w by threads", nodes, mesh.elements);

  const double bytes = 8.0 * sizeof(double) * nodes * mesh.elements;
  std::printf("Order %d on %d elements (%.0f MB), in Kokkos's %s space, threads: %d\n", order, mesh.elements,
              bytes / 1e6, Space::name(), Space().concurrency());
  const std::vector<double> seconds =
      fastest_times({[&] { stream(w, u, g); }, [&] { plain_by_teams(team_w, u, g, d); },
                     [&] { plain_by_threads(thread_w, u, g, d); },
                     [&] { laplace->run(Space(), 0, mesh.elements, w, u, g, d); }});
  const char* names[] = {"memory alone", "plain, by teams", "plain, by threads", "tensir"};
  for (std::size_t i = 0; i < seconds.size(); ++i) {
    std::printf("%-17s  %7.3f us an element  %6.1f GB/s  %6.2fx tensir's time\n", names[i],
                1e6 * seconds[i] / mesh.elements, bytes / seconds[i] / 1e9, seconds[i] / seconds.back());
  }

  constexpr double rounding = 1e-13;
  const double apart = difference(w, team_w) + difference(w, thread_w);
  std::printf("The results differ by %.1e of the largest value%s\n", apart,
              apart <= rounding ? "." : ": TOO MUCH");
  return apart <= rounding;
}

}  // namespace poisson
