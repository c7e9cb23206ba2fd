#include "assembly.h"

#include <map>

namespace poisson {

Assembly::Assembly(int elements, const common::Border& border) : halo_(elements, border, 1) {
  std::map<int, std::map<int, int>> terms_by_rank;
  int arrival = 0;
  for (const common::Shared& node : border.shared)
    terms_by_rank[node.entry].insert({{common::rank(), -1}, {node.rank, arrival++}});
  std::vector<int> nodes, starts{0}, terms;
  for (const auto& [node, of_node] : terms_by_rank) {
    nodes.push_back(node);
    for (const auto& [rank, term] : of_node) terms.push_back(term);
    starts.push_back(static_cast<int>(terms.size()));
  }
  nodes_ = common::to_device<Kokkos::View<int*>>(nodes, nodes.size());
  starts_ = common::to_device<Kokkos::View<int*>>(starts, starts.size());
  terms_ = common::to_device<Kokkos::View<int*>>(terms, terms.size());
}

void Assembly::run(const common::RangeKernel& kernel, const Vector& v) const {
  const Vector arrived = halo_.run(kernel, v.data());
  const auto nodes = nodes_, starts = starts_, terms = terms_;
  Kokkos::parallel_for(
      "sum shared nodes", nodes.size(), KOKKOS_LAMBDA(int i) {
        double sum = 0;
        for (int j = starts(i); j < starts(i + 1); ++j) sum += terms(j) < 0 ? v(nodes(i)) : arrived(terms(j));
        v(nodes(i)) = sum;
      });
}

}  // namespace poisson
