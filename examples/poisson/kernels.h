// @laplace of laplace.tir, for each order that was built.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <map>

namespace poisson {

using Space = Kokkos::DefaultExecutionSpace;
// A matrix, or a group as (the scalars of an element, elements).
using Table = Kokkos::View<double**, Kokkos::LayoutLeft>;

using Laplace = void (*)(const Space&, const std::int64_t& first, const std::int64_t& count, const Table& w,
                         const Table& u, const Table& metric, const Table& derivative);

std::map<int, Laplace> kernels_by_order();

}  // namespace poisson
