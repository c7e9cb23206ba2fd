// Sums over the elements of all ranks.
#pragma once

#include "halo.h"
#include "part.h"

namespace poisson {

using Space = Kokkos::DefaultExecutionSpace;
using Vector = Kokkos::View<double*>;

class Assembly {
 public:
  Assembly(int elements, const common::Border& border);

  // Runs a kernel that adds to `v`, and then gives each shared node the sum of all ranks' values.
  void run(const common::RangeKernel& kernel, const Vector& v) const;
  void sum_shared(const Vector& v) const {
    run([](std::int64_t, std::int64_t) {}, v);
  }

 private:
  common::Halo halo_;
  // The terms of each shared node: places in what arrives, and -1 for its own value. They are in the order of
  // the ranks, so that all copies round alike.
  Kokkos::View<int*> nodes_, starts_, terms_;
};

}  // namespace poisson
