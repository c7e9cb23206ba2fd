// The functions of elastic.tir, for each order and back end that was built.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace waves {

using Space = Kokkos::DefaultExecutionSpace;

// An interleaved group is (lanes, the scalars of an item, blocks). With one lane, that is `distance`.
template <class Scalar>
using GroupOf = Kokkos::View<Scalar***, Kokkos::LayoutLeft>;
using Group = GroupOf<double>;
// A matrix, or a `distance` group as (the scalars of an item, items).
using Table = Kokkos::View<double**, Kokkos::LayoutLeft>;

template <class View>
KOKKOS_INLINE_FUNCTION auto& at(const View& group, int offset, int item) {
  const int lanes = group.extent_int(0);
  return group(item % lanes, offset, item / lanes);
}

template <class... Arguments>
using Kernel = std::function<void(const Space&, std::int64_t first, std::int64_t count, const Arguments&...)>;

struct Kernels {
  std::string backend;
  int order;
  int lanes;
  Kernel<Group, Group, Table, Table, GroupOf<std::int32_t>, Group, Group, Group, Group, Group, double>
      advance;
  Kernel<Group, Group, Table> project;
  Kernel<Group, Group, Table> evaluate;
};

// Throws if they were not built.
Kernels find_kernels(const std::string& backend, int order);
std::vector<int> built_orders();

}  // namespace waves
