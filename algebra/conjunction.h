// Where several masks are all true, without one mask over all their axes, which could be vast.
#pragma once

#include "algebra/mask.h"

namespace tensir::algebra {

using Conjunction = std::vector<Mask>;

// Exact until it has visited `points` points. From then on, and for large masks, it takes them as
// independent.
class Counter {
 public:
  explicit Counter(double points) : points_left_(points) {}

  // True where it is true for any index of the other axes, and perhaps elsewhere.
  Conjunction onto(Conjunction masks, const std::vector<AxisId>& kept);
  double share(Conjunction masks);

 private:
  // Replaces them by their one conjunction, if that is affordable.
  void merge(Conjunction& masks);

  double points_left_;
};

inline Conjunction operator+(Conjunction a, const Conjunction& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

}  // namespace tensir::algebra
