#include "plan/row_groups.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "lower/expand/cluster_order.h"
#include "plan/sparse_factors.h"

namespace tensir::plan {
namespace {

// For each row, the steps of the sums in which it has a product.
std::vector<std::vector<std::size_t>> steps_of_rows(const Program& program, const Nest& nest,
                                                    const NestZeros& zeros, AxisId rows) {
  std::vector<std::vector<std::size_t>> steps(program.extents[rows]);
  std::size_t step = 0;
  for (std::size_t term = 0; term < zeros.inputs.size(); ++term) {
    const Mask live = live_products(zeros, term);
    std::vector<AxisId> axes{rows};
    std::vector<std::int64_t> extents{program.extents[rows]};
    for (const AxisId axis : live.axes()) {
      if (is_reduction(program, nest, axis)) extents.push_back(program.extents[axes.emplace_back(axis)]);
    }
    const std::vector<std::uint8_t> bits = live.onto(axes).spread(axes, extents);
    for (std::size_t start = 0; start < bits.size(); start += steps.size(), ++step) {
      for (std::size_t row = 0; row < steps.size(); ++row) {
        if (bits[start + row] != 0) steps[row].push_back(step);
      }
    }
  }
  return steps;
}

// For each step of a tile, a bit for each of its rows that takes part. Tiles of one shape share their code.
using TileShape = std::vector<std::uint32_t>;

// How often each shape occurs among tiles of so many rows, taken in this order.
std::map<TileShape, int> shapes_of_tiles(const std::vector<std::vector<std::size_t>>& steps,
                                         const std::vector<std::int64_t>& order, std::size_t size) {
  std::map<TileShape, int> shapes;
  for (std::size_t first = 0; first < order.size(); first += size) {
    std::map<std::size_t, std::uint32_t> rows_of_step;
    for (std::size_t row = 0; row < std::min(size, order.size() - first); ++row) {
      for (const std::size_t step : steps[order[first + row]]) rows_of_step[step] |= 1U << row;
    }
    TileShape shape;
    for (const auto& step : rows_of_step) shape.push_back(step.second);
    ++shapes[shape];
  }
  return shapes;
}

struct RowGroup {
  std::int64_t rows = 1;
  std::int64_t vectors = 1;
  bool clustered = false;
  bool rolled = true;
  double cycles = 0;  // for one tile's width
  double ops = 0;     // of the code

  void price(const std::map<TileShape, int>& shapes, const Target& target) {
    constexpr double cycles_to_start_loop = 6;
    const auto width = static_cast<double>(vectors);
    const double stores = static_cast<double>(rows) * width;
    for (const auto& [shape, tiles] : shapes) {
      std::map<std::uint32_t, int> alike;
      for (const std::uint32_t step : shape) ++alike[step];
      double arithmetic = 0;
      double loads = stores;
      double in_loops = cycles_to_start_loop;
      ops += 2 * stores;
      for (const auto& [step, count] : alike) {
        const double products = std::popcount(step) * width;
        const double operands = std::popcount(step) + width;
        const bool loops = rolled && count >= default_roll_from;
        ops += (loops ? 1 : count) * (products + operands);
        if (loops) {
          in_loops += cycles_to_start_loop +
                      count * std::max<double>(busy(products, operands, target), target.arithmetic_latency);
        } else {
          arithmetic += count * products;
          loads += count * operands;
        }
      }
      cycles += tiles * (in_loops + busy(arithmetic, loads, target));
    }
  }

  static double busy(double arithmetic, double loads, const Target& target) {
    return std::hypot(arithmetic / target.arithmetic_per_cycle, loads / target.loads_per_cycle);
  }
};

// The result's only axis along which a factor has zeros, if vectors run along another mode; or `none`.
AxisId sparse_rows(const Program& program, const Nest& nest) {
  if (nest.vector_axis == none || nest.vector_axis == program.item_axis ||
      has_zeros_along(program, nest, nest.vector_axis) ||
      first_register_loop(program, nest) == nest.loops.size())
    return none;
  std::vector<AxisId> axes = nest.tile_order;
  std::erase_if(axes, [&](AxisId axis) { return !has_zeros_along(program, nest, axis); });
  return axes.size() == 1 ? axes[0] : none;
}

// With clusters of so many rows, or without any for 0.
std::vector<std::int64_t> order_of_rows(const Program& program, Nest nest, const NestZeros& zeros,
                                        AxisId rows, std::int64_t cluster) {
  std::vector<std::int64_t> order(program.extents[rows]);
  std::iota(order.begin(), order.end(), 0);
  if (cluster == 0) return order;
  nest.clustered = rows;
  for (Loop& loop : nest.loops) loop.step = loop.axis == rows ? cluster : loop.step;
  return cluster_order(program, nest, zeros);
}

// The best of each width whose code is quick to compile, the cheapest first.
std::vector<RowGroup> ranked_groups(const Program& program, const Nest& nest, const NestZeros& zeros,
                                    AxisId rows, const Target& target) {
  constexpr std::int64_t most_clustered = 1024;
  constexpr double most_ops = 3500;
  constexpr double cycles_to_fetch_op = 0.1;
  const std::vector<std::vector<std::size_t>> steps = steps_of_rows(program, nest, zeros, rows);
  const std::int64_t extent = program.extents[rows];
  const std::int64_t units = ceil_div(program.extents[nest.vector_axis], nest.lanes);
  const std::int64_t registers = target.vector_registers - (target.has_fma ? 1 : 2);
  std::map<std::int64_t, RowGroup> of_width;
  const auto consider = [&](RowGroup group, const std::map<TileShape, int>& shapes) {
    group.price(shapes, target);
    // A partial tile has code of its own.
    const bool is_even = program.extents[nest.vector_axis] % (group.vectors * nest.lanes) == 0;
    group.ops *= is_even || group.vectors == units ? 1 : 2;
    group.cycles =
        group.cycles * static_cast<double>(ceil_div(units, group.vectors)) + cycles_to_fetch_op * group.ops;
    if (group.ops > most_ops) return;
    RowGroup& best = of_width.try_emplace(ceil_div(units, group.vectors), group).first->second;
    if (group.cycles < best.cycles) best = group;
  };
  for (std::int64_t size = 2; size <= std::min(extent, registers / 2); ++size) {
    for (const bool clustered : {false, true}) {
      if (clustered && (extent > most_clustered || extent == size)) continue;
      const std::map<TileShape, int> shapes =
          shapes_of_tiles(steps, order_of_rows(program, nest, zeros, rows, clustered ? size : 0), size);
      for (std::int64_t vectors = 1;
           vectors <= units && size * vectors + std::min(size, vectors) <= registers; ++vectors) {
        for (const bool rolled : {true, false}) consider({size, vectors, clustered, rolled}, shapes);
      }
    }
  }
  std::vector<RowGroup> groups;
  groups.reserve(of_width.size());
  for (const auto& best : of_width) groups.push_back(best.second);
  std::ranges::stable_sort(groups, {}, &RowGroup::cycles);
  return groups;
}

}  // namespace

std::vector<Tiling> row_group_tiles(const Program& program, const Nest& nest, const NestZeros& zeros,
                                    const Target& target) {
  constexpr std::size_t most_groups = 4;
  const AxisId rows = sparse_rows(program, nest);
  if (rows == none) return {};
  std::vector<RowGroup> groups = ranked_groups(program, nest, zeros, rows, target);
  groups.resize(std::min(groups.size(), most_groups));
  std::vector<Tiling> tilings;
  for (const RowGroup& group : groups) {
    Tiling tiling{{{loop_name(nest, rows), group.rows},
                   {loop_name(nest, nest.vector_axis), group.vectors * nest.lanes}},
                  result_loops(nest),
                  group.clustered ? loop_name(nest, rows) : ""};
    // The values along the inner side stay in registers.
    if (group.rows < group.vectors) std::swap(tiling.sizes[0], tiling.sizes[1]);
    if (!group.rolled) tiling.roll_from = never_rolled;
    tilings.push_back(std::move(tiling));
  }
  return tilings;
}

std::optional<double> bytes_into_l1(const Program& program, const Nest& nest, const NestZeros& zeros,
                                    const Target& target) {
  const AxisId rows = sparse_rows(program, nest);
  const auto row_loop = std::ranges::find(nest.loops, rows, &Loop::axis);
  if (rows == none || !has_large_sparse_factor(program, nest) || row_loop == nest.loops.end())
    return std::nullopt;
  // Each pass over the rows has a slice of the result and of the dense factor.
  double passes = 1;
  double row_bytes = widest_scalar(program, nest);
  for (auto loop = nest.loops.begin(); loop != nest.loops.end(); ++loop) {
    if (loop->axis == rows || !contains(nest.tile_order, loop->axis)) continue;
    const std::int64_t extent = program.extents[loop->axis];
    const std::int64_t slice = loop < row_loop ? std::min(loop->step, extent) : extent;
    passes *= static_cast<double>(extent) / static_cast<double>(slice);
    row_bytes *= static_cast<double>(slice);
  }
  const std::vector<std::vector<std::size_t>> steps = steps_of_rows(program, nest, zeros, rows);
  const std::vector<std::int64_t> order =
      order_of_rows(program, nest, zeros, rows, nest.clustered == rows ? row_loop->step : 0);
  // What came in first is taken to leave first.
  std::map<std::size_t, std::pair<double, std::int64_t>> arrivals;  // when, and for which tile
  double bytes = 0;
  for (std::int64_t place = 0; place < std::ssize(order); ++place) {
    const std::int64_t tile = place / row_loop->step;
    bytes += row_bytes;
    for (const std::size_t step : steps[order[place]]) {
      const auto known = arrivals.find(step);
      if (known != arrivals.end() &&
          (known->second.second == tile || bytes - known->second.first < target.l1_bytes))
        continue;
      arrivals[step] = {bytes, tile};
      bytes += row_bytes;
    }
  }
  return passes * bytes;
}

}  // namespace tensir::plan
