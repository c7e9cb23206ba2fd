#include "plan/large_product.h"

#include "lower/analysis/memory.h"
#include "lower/loops/queries.h"

namespace tensir::plan {
namespace {

constexpr double usual_depth = 256;  // of the sum between two visits to a tile of the result

double entries_of(const Program& program, const Access& access) {
  double entries = 1;
  for (const AxisId axis : axes_of(access)) entries *= static_cast<double>(program.extents[axis]);
  return entries;
}

double depth_of(const Program& program, const Nest& nest) {
  double depth = 1;
  for (const Loop& loop : nest.loops) {
    if (is_reduction(program, nest, loop.axis)) depth *= static_cast<double>(program.extents[loop.axis]);
  }
  return depth;
}

// For one step of the sum in a tile of these sizes.
double step_cycles(const LargeProduct& product, const Sizes& sizes, const Target& target) {
  const Nest& nest = product.nest;
  const auto vectors_of = [&](const Strides& operand) {
    double vectors = 1;
    for (const auto& [axis, size] : sizes)
      vectors *= operand.has(axis)
                     ? static_cast<double>(ceil_div(size, axis == nest.vector_axis ? nest.lanes : 1))
                     : 1;
    return vectors;
  };
  const double sums = vectors_of(product.result);
  const double resident = vectors_of(product.resident.strides);
  const double loads = resident + vectors_of(product.passing.strides);
  double lines = 1;
  for (const auto& [axis, size] : sizes) {
    lines *= static_cast<double>(
        product.result.is_adjacent(axis) ? ceil_div(size * product.result.scalar_bytes, cache_line) : size);
  }
  // Unpacked rows that run along the sum are a stream each, and a set of L1 holds few.
  const bool many_streams =
      !product.is_worth_packing() && !product.resident.strides.is_adjacent(nest.vector_axis) && resident > 2;
  return std::max({sums * (target.has_fma ? 1 : 2) / target.arithmetic_per_cycle,
                   loads / target.loads_per_cycle, static_cast<double>(target.arithmetic_latency)}) +
         0.05 * loads + (many_streams ? 4 : 0.15) * resident +
         8 * lines / std::min(product.points[LargeProduct::summed], usual_depth);
}

// Of all tiles, full and partial, with the axes from `next` on still to be cut.
double cycles_of_tiles(const LargeProduct& product, const LargeProduct::Tile& tile, Sizes& sizes,
                       std::size_t next, const Target& target) {
  const std::vector<AxisId>& axes = product.result.axes;
  if (next == axes.size()) return step_cycles(product, sizes, target);
  const std::int64_t extent = product.program.extents[axes[next]];
  const std::int64_t step = size_along(tile.sizes, axes[next]);
  double cycles = 0;
  for (const auto& [size, count] : {std::pair(step, extent / step), {extent % step, 1}}) {
    if (size == 0 || count == 0) continue;
    sizes[axes[next]] = size;
    cycles += static_cast<double>(count) * cycles_of_tiles(product, tile, sizes, next + 1, target);
  }
  return cycles;
}

}  // namespace

bool is_large_product(const Program& program, const Nest& nest) {
  constexpr double least_bytes = 48 << 10;
  const auto* sum = std::get_if<SumBody>(&nest.body);
  if (sum == nullptr || sum->terms.size() != 1 || !is_plain(program, nest)) return false;
  double most_entries = 0;
  for_each_access(nest, [&](const Access& access) {
    most_entries = std::max(most_entries, entries_of(program, access));
  });
  return most_entries * ir::size_of(sum->type) > least_bytes && depth_of(program, nest) > 1 &&
         entries_of(program, nest.result) > 1;
}

AxisId product_vector_axis(const Program& program, const Nest& nest, int vector_bytes) {
  const Strides result(program, nest.result);
  const double depth = depth_of(program, nest);
  const double products = depth * entries_of(program, nest.result);
  std::vector<std::pair<double, AxisId>> costs;
  for (const AxisId axis : result.axes) {
    const int lanes = lanes_along(program, nest, axis, vector_bytes);
    // Scattered lanes also use only a part of each cache line.
    const double visit = (result.is_adjacent(axis) ? 4 : 8) * moves_per_vector(program, result, axis, lanes);
    double cost = 1 + visit / std::min(depth, usual_depth);
    for (const Access& input : std::get<SumBody>(nest.body).terms[0].inputs) {
      const Strides factor(program, input);
      const double reuse = products / entries_of(program, input);
      // A broadcast fills a vector's place with one scalar.
      cost += (factor.has(axis) ? moves_per_vector(program, factor, axis, lanes) : 1) / reuse;
    }
    if (std::ranges::all_of(std::get<SumBody>(nest.body).terms[0].inputs,
                            [&](const Access& input) { return uses(program, input, axis); }))
      cost *= 1.15;
    const std::int64_t extent = program.extents[axis];
    costs.emplace_back(cost * static_cast<double>(ceil_div(extent, lanes)) / static_cast<double>(extent),
                       axis);
  }
  return std::ranges::min(costs, {}, &std::pair<double, AxisId>::first).second;
}

bool wastes_lanes(const Program& program, const Nest& nest, AxisId axis, int lanes) {
  // Packing the other factor a second time costs about as much as this many vectors of rows.
  constexpr double vectors_for_a_copy = 12;
  constexpr double least_gain = 0.03;
  Nest vectorized = nest;
  vectorized.vector_axis = axis;
  const LargeProduct product(program, vectorized);
  const std::int64_t extent = program.extents[axis];
  if (extent < lanes || extent % lanes == 0 || !contains(product.axes[LargeProduct::rows], axis) ||
      !product.is_worth_packing() || product.points[LargeProduct::summed] < usual_depth / 2)
    return false;
  const double others = product.points[LargeProduct::rows] / static_cast<double>(extent);
  const double saved =
      others * (lanes - 1.3 * static_cast<double>(extent % lanes)) - vectors_for_a_copy * lanes;
  return saved > least_gain * product.points[LargeProduct::rows];
}

LargeProduct::LargeProduct(const Program& loops, const Nest& product)
    : program(loops), nest(product), result(loops, product.result) {
  const auto& sum = std::get<SumBody>(nest.body);
  scalar_bytes = ir::size_of(sum.type);
  for (const Access& input : sum.terms[0].inputs) {
    const bool resides = resident.access == nullptr && uses(program, input, nest.vector_axis);
    (resides ? resident : passing) = {&input, Strides(program, input)};
  }
  for (const Loop& loop : nest.loops) {
    const bool in_resident = resident.strides.has(loop.axis);
    const bool in_passing = passing.strides.has(loop.axis);
    const Role role = is_reduction(program, nest, loop.axis) ? summed
                      : in_resident == in_passing            ? batch
                                                             : (in_resident ? rows : columns);
    axes.at(role).push_back(loop.axis);
    points.at(role) *= static_cast<double>(program.extents[loop.axis]);
  }
  const auto distance = [&](AxisId axis) {
    // Of two operands that run along different axes, the larger has its way.
    std::pair<std::int64_t, double> nearest{INT64_MAX, 0};
    for (const Strides* operand : {&result, &resident.strides, &passing.strides}) {
      if (operand->has(axis)) nearest = std::min(nearest, {operand->scalars.at(axis), -operand->bytes});
    }
    return axis == nest.vector_axis ? std::pair<std::int64_t, double>{0, 0} : nearest;
  };
  for (std::vector<AxisId>& role : axes) std::ranges::stable_sort(role, {}, distance);
}

bool LargeProduct::is_worth_packing() const {
  constexpr double short_row_bytes = 512;
  constexpr double small_factor_bytes = 256 << 10;
  if (!resident.strides.is_adjacent(nest.vector_axis)) return points[columns] >= 8;
  // Short rows, one after the other, lie nearly as they would be packed.
  const bool is_compact =
      points[rows] * static_cast<double>(scalar_bytes) <= short_row_bytes &&
      resident.strides.bytes <= small_factor_bytes && passing.strides.bytes <= small_factor_bytes &&
      static_cast<double>(size_along(resident.strides.scalars, axes[summed][0])) <= 2 * points[rows];
  return !is_compact && points[columns] >= 24;
}

std::vector<LargeProduct::Tile> LargeProduct::tiles(const Target& target, std::size_t count) const {
  constexpr std::size_t candidates = 400;
  std::vector<Tile> ranked;
  for (const Tiling& tiling : register_tiles(program, nest, target, candidates)) {
    Tile tile;
    for (const auto& size : tiling.sizes) {
      tile.order.push_back(std::ranges::find(nest.loops, size.first, &Loop::name)->axis);
      tile.sizes[tile.order.back()] = size.second;
    }
    if (tile.sizes.try_emplace(nest.vector_axis, nest.lanes).second) tile.order.push_back(nest.vector_axis);
    Sizes sizes;
    tile.cycles = points[summed] * cycles_of_tiles(*this, tile, sizes, 0, target);
    // Runs of an odd length are packed a scalar at a time.
    const std::int64_t run = size_along(tile.sizes, passing.strides.adjacent);
    if (run > 1 && run % 2 == 1) tile.cycles += points[batch] * points[columns] * points[summed];
    ranked.push_back(std::move(tile));
  }
  std::ranges::stable_sort(ranked, {}, &Tile::cycles);
  ranked.resize(std::min(count, ranked.size()));
  return ranked;
}

}  // namespace tensir::plan
