#include "parts.h"

#include <cstdio>
#include <tuple>

#include "program.h"

namespace common {

std::vector<int> elements_per_rank(const std::vector<int>& owners) {
  std::vector<int> counts(ranks());
  for (const int owner : owners) ++counts[owner];
  if (!on_all_ranks(rank() != 0 || std::count(counts.begin(), counts.end(), 0) == 0)) {
    throw ErrorOfAllRanks(std::to_string(owners.size()) + " elements are too few for " +
                          std::to_string(ranks()) + " ranks; give more --cells");
  }
  return counts;
}

Border make_border(int elements, std::vector<Shared> shared) {
  std::sort(shared.begin(), shared.end(), [](const Shared& a, const Shared& b) {
    return std::tie(a.rank, a.name) < std::tie(b.rank, b.name);
  });
  return {elements, std::move(shared)};
}

std::vector<Neighbor> neighbors_across(const Border& border, int scalars_per_entry) {
  std::vector<Neighbor> neighbors;
  for (const Shared& shared : border.shared) {
    if (neighbors.empty() || neighbors.back().rank != shared.rank) neighbors.push_back({shared.rank, 0});
    neighbors.back().scalars += scalars_per_entry;
  }
  return neighbors;
}

void print_largest_part(int elements, const Border& border, int scalars_per_entry) {
  if (ranks() == 1) return;
  const auto most = [](std::size_t own) { return over_ranks(Fold::max, static_cast<double>(own)); };
  const double all = most(elements);
  const double at_border = most(border.elements);
  const double neighbors = most(neighbors_across(border, 1).size());
  const double bytes = most(border.shared.size() * scalars_per_entry * sizeof(double));
  std::printf(
      "  at most, a rank has elements: %.0f, at its border: %.0f, neighbours: %.0f, bytes to send: %.0f\n",
      all, at_border, neighbors, bytes);
}

}  // namespace common
