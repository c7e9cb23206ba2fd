#include <bit>

#include "lower/steps/request.h"

namespace tensir::lower {

void vectorize(Request& request) {
  if (request.number_at(1) && request.accept("items")) {
    vectorize_items(request);
    return;
  }
  const Site site = request.nest();
  Nest& nest = site.nest();
  const Loop& named = site.loop(request.word());
  if (nest.vector_axis != none) refuse("{} is vectorized already", nest.name);
  if (!contains(nest.tile_order, named.axis))
    refuse("{} is no index of the result of {}", named.name, nest.name);
  const std::int64_t most = request.vector_bytes / widest_scalar(request.program, nest);
  const std::int64_t lanes = request.at_end() ? most : request.number();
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
