#include "lower/expand/cluster_order.h"

#include <bitset>
#include <numeric>

#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

// A bit for each step of the sums in which a unit takes part; longer sums fold onto themselves.
using Steps = std::bitset<512>;

std::vector<Steps> steps_of_units(const Program& program, const Nest& nest, const NestZeros& zeros,
                                  std::int64_t unit) {
  const std::int64_t extent = program.extents[nest.clustered];
  std::vector<Steps> steps(extent / unit);
  std::size_t step = 0;
  for (std::size_t term = 0; term < zeros.inputs.size(); ++term) {
    const Mask live = live_products(zeros, term);
    std::vector<AxisId> axes{nest.clustered};
    std::vector<std::int64_t> extents{extent};
    for (const AxisId axis : live.axes()) {
      if (!is_reduction(program, nest, axis)) continue;
      axes.push_back(axis);
      extents.push_back(program.extents[axis]);
    }
    const std::vector<std::uint8_t> bits = live.onto(axes).spread(axes, extents);
    for (std::size_t start = 0; start < bits.size(); start += extent, ++step) {
      for (std::size_t u = 0; u < steps.size(); ++u) {
        if (bits[start + u * unit] != 0) steps[u].set(step % Steps().size());
      }
    }
  }
  return steps;
}

// Starts each tile with the fullest unit that is left, and adds those that share most with it.
std::vector<std::size_t> grow_tiles(const std::vector<Steps>& steps, std::size_t tile) {
  std::vector<std::size_t> order(steps.size());
  std::iota(order.begin(), order.end(), 0);
  Steps loaded;
  for (auto next = order.begin(); next != order.end(); ++next) {
    const bool starts = (next - order.begin()) % tile == 0;
    const auto fit = [&](std::size_t u) {
      const auto all = static_cast<std::int64_t>(steps[u].count());
      if (all == 0) return INT64_MIN;
      return starts ? all : 2 * static_cast<std::int64_t>((steps[u] & loaded).count()) - all;
    };
    const auto best = std::ranges::max_element(next, order.end(), {}, fit);
    std::rotate(next, best, best + 1);
    loaded = starts ? steps[*next] : loaded | steps[*next];
  }
  return order;
}

// Swaps units between tiles while that saves loads.
void refine(const std::vector<Steps>& steps, std::size_t tile, std::vector<std::size_t>& order) {
  constexpr std::size_t most_units = 128;
  constexpr int rounds = 3;
  const auto used = static_cast<std::size_t>(std::ranges::count_if(steps, &Steps::any));
  const auto loads = [&](std::size_t position) {
    Steps loaded;
    const std::size_t begin = position / tile * tile;
    for (std::size_t i = begin; i < std::min(begin + tile, used); ++i) loaded |= steps[order[i]];
    return loaded.count();
  };
  for (int round = 0; round < rounds && used <= most_units; ++round) {
    for (std::size_t a = 0; a < used; ++a) {
      for (std::size_t b = (a / tile + 1) * tile; b < used; ++b) {
        const std::size_t before = loads(a) + loads(b);
        std::swap(order[a], order[b]);
        if (loads(a) + loads(b) >= before) std::swap(order[a], order[b]);
      }
    }
  }
}

}  // namespace

std::vector<std::int64_t> cluster_order(const Program& program, const Nest& nest, const NestZeros& zeros) {
  const std::int64_t unit = nest.clustered == nest.vector_axis ? nest.lanes : 1;
  std::vector<std::int64_t> indices(program.extents[nest.clustered]);
  std::iota(indices.begin(), indices.end(), 0);
  std::int64_t size = std::ssize(indices);
  for (const Loop& loop : nest.loops) size = loop.axis == nest.clustered ? std::min(size, loop.step) : size;
  const auto tile = static_cast<std::size_t>(ceil_div(size, unit));

  const std::vector<Steps> steps = steps_of_units(program, nest, zeros, unit);
  std::vector<std::size_t> order = grow_tiles(steps, tile);
  refine(steps, tile, order);
  // A partial vector stays last.
  for (std::int64_t i = 0; i < std::ssize(order) * unit; ++i) {
    indices[i] = static_cast<std::int64_t>(order[i / unit]) * unit + i % unit;
  }
  return indices;
}

}  // namespace tensir::lower
