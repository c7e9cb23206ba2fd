#include "algebra/conjunction.h"

#include <map>

namespace tensir::algebra {
namespace {

// Takes those out that have any of the axes.
Conjunction take_with(Conjunction& masks, const std::vector<AxisId>& axes) {
  const auto lacks_all = [&](const Mask& mask) {
    return std::ranges::find_first_of(mask.axes(), axes) == mask.axes().end();
  };
  const auto first = std::partition(masks.begin(), masks.end(), lacks_all);
  Conjunction taken(std::make_move_iterator(first), std::make_move_iterator(masks.end()));
  masks.erase(first, masks.end());
  return taken;
}

std::vector<AxisId> axes_in(const Conjunction& masks) {
  std::vector<AxisId> axes;
  for (const Mask& mask : masks) {
    for (const AxisId axis : mask.axes()) {
      if (!contains(axes, axis)) axes.push_back(axis);
    }
  }
  return axes;
}

}  // namespace

void Counter::merge(Conjunction& masks) {
  constexpr double most_points = 1 << 20;
  if (masks.size() < 2) return;
  std::map<AxisId, std::int64_t> extents;
  for (const Mask& mask : masks) {
    for (std::size_t i = 0; i < mask.axes().size(); ++i) extents[mask.axes()[i]] = mask.extents()[i];
  }
  double points = 1;
  for (const auto& axis : extents) points *= static_cast<double>(axis.second);
  if (points > std::min(most_points, points_left_)) return;
  points_left_ -= points;
  for (; masks.size() > 1; masks.pop_back()) masks.front() = masks.front() & masks.back();
}

Conjunction Counter::onto(Conjunction masks, const std::vector<AxisId>& kept) {
  for (const AxisId axis : axes_in(masks)) {
    if (contains(kept, axis)) continue;
    Conjunction taken = take_with(masks, {axis});
    merge(taken);
    for (const Mask& mask : taken) {
      std::vector<AxisId> others = mask.axes();
      std::erase(others, axis);
      masks.push_back(mask.onto(others));
    }
  }
  std::erase_if(masks, [](const Mask& mask) { return mask.axes().empty() && !mask.is_empty(); });
  return masks;
}

double Counter::share(Conjunction masks) {
  double share = 1;
  while (!masks.empty()) {
    Conjunction linked{std::move(masks.back())};
    masks.pop_back();
    for (Conjunction more; !(more = take_with(masks, axes_in(linked))).empty();)
      linked = std::move(linked) + more;
    merge(linked);
    for (const Mask& mask : linked) share *= mask.share();
  }
  return share;
}

}  // namespace tensir::algebra
