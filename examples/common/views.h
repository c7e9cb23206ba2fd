// Kokkos's Views, from data on the host.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <vector>

namespace common {

// A View whose entries `fill` sets on the host.
template <class View, class Fill>
View filled(const View& view, const Fill& fill) {
  const auto host = Kokkos::create_mirror_view(view);
  fill(host);
  Kokkos::deep_copy(view, host);
  return view;
}

// Copies values to a new View with these extents.
template <class View, class Scalar, class... Extents>
View to_device(const std::vector<Scalar>& values, Extents... extents) {
  return filled(View("copied from the host", extents...),
                [&](const auto& host) { std::copy(values.begin(), values.end(), host.data()); });
}

}  // namespace common
