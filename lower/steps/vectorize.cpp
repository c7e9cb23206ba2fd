#include <bit>

#include "lower/steps/kinds.h"

namespace tensir::lower {

void edit(const ScheduledLoops& loops, const Site& site, const step::Vectorize& step) {
  Nest& nest = site.nest();
  const Loop& named = site.loop(step.loop);
  if (nest.vector_axis != none) refuse("{} is vectorized already", nest.name);
  if (!contains(nest.tile_order, named.axis))
    refuse("{} is no index of the result of {}", named.name, nest.name);
  const std::int64_t most = loops.vector_bytes / widest_scalar(loops.program, nest);
  const std::int64_t lanes = step.lanes.value_or(most);
  if (lanes < 2 || lanes > most || !std::has_single_bit(static_cast<std::uint64_t>(lanes))) {
    refuse("the lanes of {} must be a power of two from 2 to {}", nest.name, most);
  }
  nest.vector_axis = named.axis;
  nest.lanes = static_cast<int>(lanes);
  std::erase(nest.tile_order, named.axis);
  nest.tile_order.push_back(named.axis);
  const auto innermost = std::find_if(nest.loops.rbegin(), nest.loops.rend(),
                                      [&](const Loop& loop) { return loop.axis == named.axis; });
  if (innermost != nest.loops.rend()) innermost->step = round_up(innermost->step, lanes);
}

}  // namespace tensir::lower
