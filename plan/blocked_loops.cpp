#include "plan/blocked_loops.h"

#include <cmath>

#include "lower/loops/queries.h"
#include "plan/schedule_builder.h"

namespace tensir::plan {

BlockedLoops::BlockedLoops(const Program& program, const Nest& nest, const std::vector<AxisId>& tile_order,
                           Sizes tile_sizes)
    : tile(std::move(tile_sizes)), program_(program), nest_(nest) {
  step::Registers registers{nest.name, {}};
  for (const AxisId axis : tile_order) {
    if (size_along(tile, axis) > 1) registers.sizes.emplace_back(loop_name(nest, axis), tile.at(axis));
  }
  if (!registers.sizes.empty()) add(registers);
}

std::int64_t BlockedLoops::block_along(AxisId axis) const {
  return std::max(size_along(blocks, axis), size_along(tile, axis));
}

std::pair<BlockedLoops::List, BlockedLoops::List> BlockedLoops::cut(const std::vector<AxisId>& axes) {
  List outer;
  List inner;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    const std::string& name = loop_name(nest_, *axis);
    const std::int64_t extent = program_.extents[*axis];
    const std::int64_t step = size_along(tile, *axis);
    const std::int64_t block = block_along(*axis);
    if (block >= extent) {
      inner.push_back({name, *axis, ceil_div(extent, step)});
    } else if (block == step) {
      outer.push_back({name, *axis, ceil_div(extent, step)});
    } else {
      add(step::Tile{nest_.name, name, block});
      outer.push_back({name + std::to_string(block), *axis, ceil_div(extent, block)});
      inner.push_back({name, *axis, block / step});
    }
  }
  return {outer, inner};
}

void BlockedLoops::interchange(const List& loops) {
  std::vector<std::string> names(loops.size());
  std::ranges::transform(loops, names.begin(), &Named::name);
  if (names.size() > 1) add(step::Interchange{nest_.name, names});
}

void BlockedLoops::look_ahead(const List& loops, double tile_bytes, double bytes_ahead) {
  constexpr double most_trips = 64;
  double bytes = tile_bytes;
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
    // The last trips prefetch in vain, so they must be few of all.
    const double ahead = std::ceil(bytes_ahead / bytes);
    if (ahead <= most_trips && 8 * ahead <= static_cast<double>(loop->trips)) {
      add(step::Lookahead{nest_.name, loop->name, static_cast<std::int64_t>(ahead)});
      return;
    }
    bytes *= static_cast<double>(loop->trips);
    if (bytes > 16 * bytes_ahead) return;
  }
}

AxisId BlockedLoops::balance(const std::vector<AxisId>& axes, const Sizes& granules, double least_share) {
  constexpr std::int64_t most_tried = 32;
  AxisId best = none;
  std::int64_t best_block = 0;
  double best_score = 0;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    const std::int64_t extent = program_.extents[*axis];
    const std::int64_t granule = size_along(granules, *axis);
    const std::int64_t fewest = ceil_div(extent, block_along(*axis));
    for (std::int64_t count = fewest; count <= fewest + std::min(fewest, most_tried); ++count) {
      const std::int64_t block = round_up(ceil_div(extent, count), granule);
      const auto busy = [&](std::int64_t threads) {
        return static_cast<double>(extent) /
               static_cast<double>(round_up(ceil_div(extent, block), threads) * block);
      };
      const double shrunk = static_cast<double>(count - fewest) / static_cast<double>(count);
      const double score = busy(2) + busy(4) / 8 + busy(16) / 16 - shrunk / 8;
      if (block >= extent || busy(2) < least_share || score <= best_score) continue;
      best = *axis;
      best_block = block;
      best_score = score;
    }
  }
  if (best != none) blocks[best] = best_block;
  return best;
}

void put_first(BlockedLoops::List& loops, AxisId axis) {
  const auto loop = std::ranges::find(loops, axis, &BlockedLoops::Named::axis);
  if (loop != loops.end()) std::rotate(loops.begin(), loop, loop + 1);
}

}  // namespace tensir::plan
