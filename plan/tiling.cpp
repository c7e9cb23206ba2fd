#include "plan/tiling.h"

#include <fmt/format.h>

#include "lower/analysis/constant_matrices.h"
#include "lower/loops/queries.h"
#include "plan/sparse_factors.h"

namespace tensir::plan {
namespace {

// A register tile: for some axes of the result, in the order of the tile, how many vectors or scalars.
using Tile = std::vector<std::pair<AxisId, std::int64_t>>;

std::int64_t unit_of(const Nest& nest, AxisId axis) { return axis == nest.vector_axis ? nest.lanes : 1; }

struct Needs {
  std::int64_t registers = 0;
  double loads = 0;  // for each product
};

Needs needs_of(const Program& program, const Nest& nest, const SumBody& sum, const Tile& tile) {
  std::int64_t sums = 1;
  double filled = 1;
  for (const auto& [axis, size] : tile) {
    sums *= size;
    const std::int64_t units = ceil_div(program.extents[axis], unit_of(nest, axis));
    filled *= static_cast<double>(units) / static_cast<double>(ceil_div(units, size));
  }
  Needs needs;
  for (const Term& term : sum.terms) {
    std::int64_t held = 0;
    for (const Access& input : term.inputs) {
      std::int64_t values = 1;
      std::int64_t kept = 1;  // a value stays while an axis outside it, which it does not depend on, goes by
      bool reused = false;
      for (const auto& [axis, size] : tile) {
        const bool depends = uses(program, input, axis);
        values *= depends ? size : 1;
        kept *= depends && reused ? size : 1;
        reused = reused || (!depends && size > 1);
      }
      held += kept;
      needs.loads += static_cast<double>(values) / filled / static_cast<double>(sum.terms.size());
    }
    needs.registers = std::max(needs.registers, sums + held);
  }
  return needs;
}

// At most three axes are tiled, since an operand is reused along those that it lacks, and there are two
// operands.
void enumerate(const std::vector<std::pair<AxisId, std::int64_t>>& axes, std::size_t next, std::int64_t room,
               Tile& tile, std::vector<Tile>& tiles) {
  if (next == axes.size() || tile.size() == 3) {
    tiles.push_back(tile);
    return;
  }
  enumerate(axes, next + 1, room, tile, tiles);
  const auto [axis, units] = axes[next];
  for (std::int64_t size = 2; size <= std::min(units, room); ++size) {
    // A smaller tile that needs no more trips is as good.
    if (ceil_div(units, size) == ceil_div(units, size - 1) && units <= 2 * size + 2) continue;
    tile.emplace_back(axis, size);
    enumerate(axes, next + 1, room / size, tile, tiles);
    tile.pop_back();
  }
}

// Each with its axes in the order that needs the fewest registers.
std::vector<Tile> tiles_within(const Program& program, const Nest& nest, const SumBody& sum,
                               std::int64_t room) {
  constexpr std::size_t most_axes = 5;
  std::vector<std::pair<AxisId, std::int64_t>> axes;
  for (auto axis = nest.tile_order.rbegin(); axis != nest.tile_order.rend() && axes.size() < most_axes;
       ++axis) {
    axes.emplace_back(*axis, ceil_div(program.extents[*axis], unit_of(nest, *axis)));
  }
  std::vector<Tile> tiles;
  Tile other;
  enumerate(axes, 0, room, other, tiles);
  for (Tile& tile : tiles) {
    std::ranges::sort(tile);
    for (other = tile; std::ranges::next_permutation(other).found;) {
      if (needs_of(program, nest, sum, other).registers < needs_of(program, nest, sum, tile).registers)
        tile = other;
    }
  }
  return tiles;
}

// Loads for each product, and something for a tile with too few sums to hide their latency.
double rough_cost(double loads, const Tile& tile, const Target& target) {
  double sums = 1;
  for (const auto& part : tile) sums *= static_cast<double>(part.second);
  return loads + 0.3 * target.arithmetic_latency * target.arithmetic_per_cycle / sums;
}

// The values that a tile takes from the operands that do not depend on the axis, and their share of its
// loads.
std::pair<double, double> invariant_values(const Program& program, const Nest& nest, const SumBody& sum,
                                           const Tile& tile, AxisId axis) {
  double invariant = 0;
  double all = 0;
  for (const Term& term : sum.terms) {
    for (const Access& input : term.inputs) {
      const Buffer& buffer = program.buffers[input.buffer];
      double values = 1;
      for (const auto& part : tile)
        values *= uses(program, input, part.first) ? static_cast<double>(part.second) : 1;
      for (const AxisId other : axes_of(input)) {
        values *= is_reduction(program, nest, other) ? static_cast<double>(program.extents[other]) : 1;
      }
      all += values;
      if (buffer.pattern)
        values *=
            static_cast<double>(buffer.pattern->entries.size()) / static_cast<double>(entry_count(buffer));
      invariant += uses(program, input, axis) ? 0 : values;
    }
  }
  return {invariant, invariant / std::max(all, 1.0)};
}

std::vector<Tiling> cheapest(std::vector<std::pair<double, Tiling>> ranked, std::size_t count) {
  std::ranges::stable_sort(ranked, {}, &std::pair<double, Tiling>::first);
  std::vector<Tiling> tilings;
  for (std::size_t i = 0; i < std::min(count, ranked.size()); ++i)
    tilings.push_back(std::move(ranked[i].second));
  return tilings;
}

Tiling tiling_of(const Program& program, const Nest& nest, const Tile& tile) {
  constexpr std::int64_t most_clustered = 256;
  Tiling tiling{{}, result_loops(nest)};
  for (const auto& [axis, size] : tile) {
    tiling.sizes.emplace_back(loop_name(nest, axis), size * unit_of(nest, axis));
    const std::int64_t extent = program.extents[axis];
    if (has_zeros_along(program, nest, axis) && extent <= most_clustered &&
        extent > size * unit_of(nest, axis) && first_register_loop(program, nest) < nest.loops.size()) {
      tiling.clustered = loop_name(nest, axis);
    }
  }
  return tiling;
}

bool iterates(const Nest& nest) {
  const auto* map = std::get_if<MapBody>(&nest.body);
  return map != nullptr && !map->loops.empty();
}

// The vectors of a tile go through a formula's loops together, and hide each other's latency.
std::vector<Tiling> formula_tiles(const Program& program, const Nest& nest) {
  std::vector<Tiling> tilings{tiling_of(program, nest, {})};
  for (const std::int64_t vectors : {2, 4, 8}) {
    Tile tile;
    std::int64_t left = iterates(nest) ? vectors : 1;
    for (auto axis = nest.tile_order.rbegin(); axis != nest.tile_order.rend(); ++axis) {
      const std::int64_t size = std::min(left, ceil_div(program.extents[*axis], unit_of(nest, *axis)));
      if (size > 1) tile.emplace_back(*axis, size);
      left /= std::max<std::int64_t>(size, 1);
    }
    if (Tiling tiling = tiling_of(program, nest, tile); !contains(tilings, tiling))
      tilings.push_back(std::move(tiling));
  }
  return tilings;
}

}  // namespace

std::vector<std::string> result_loops(const Nest& nest) {
  std::vector<std::string> names;
  for (const Loop& loop : nest.loops) {
    if (contains(nest.tile_order, loop.axis)) names.push_back(loop.name);
  }
  return names;
}

std::string signature_of(const Program& program, const Nest& nest) {
  std::string signature = fmt::format("{} {} {} {}", nest.body.index(), nest.lanes,
                                      matrix_rows(program, nest) != none, iterates(nest));
  for (const Loop& loop : nest.loops) {
    signature += fmt::format(" {}:{}{}:", loop.name, program.extents[loop.axis],
                             loop.axis == nest.vector_axis ? "v" : "");
    signature += contains(nest.tile_order, loop.axis) ? 't' : '-';
    for_each_access(nest, [&](const Access& access) {
      const Buffer& buffer = program.buffers[access.buffer];
      signature +=
          !uses(program, access, loop.axis) ? '-' : (buffer.pattern ? 'p' : (buffer.data ? 'c' : 'x'));
    });
  }
  return signature;
}

std::vector<Tiling> register_tiles(const Program& program, const Nest& nest, const Target& target,
                                   std::size_t count) {
  const auto* sum = std::get_if<SumBody>(&nest.body);
  if (sum == nullptr) return formula_tiles(program, nest);
  const bool sums = first_register_loop(program, nest) < nest.loops.size();
  std::vector<std::pair<double, Tiling>> ranked;
  for (const Tile& tile : tiles_within(program, nest, *sum, sums ? target.vector_registers - 1 : 4)) {
    const Needs needs = needs_of(program, nest, *sum, tile);
    if (needs.registers + (target.has_fma ? 0 : 1) > target.vector_registers) continue;
    ranked.emplace_back(rough_cost(needs.loads, tile, target), tiling_of(program, nest, tile));
  }
  return cheapest(std::move(ranked), count);
}

std::vector<Tiling> row_tiles(const Program& program, const Nest& nest, const Target& target) {
  const auto* sum = std::get_if<SumBody>(&nest.body);
  const auto is_sparse = [&](AxisId axis) { return has_zeros_along(program, nest, axis); };
  const bool has_dense_vectors =
      nest.vector_axis != none && nest.vector_axis != program.item_axis && !is_sparse(nest.vector_axis);
  if (sum == nullptr ||
      !(has_large_sparse_factor(program, nest) || (has_dense_vectors && has_thin_factor(program, nest))))
    return {};
  Nest dense_part = nest;
  std::erase_if(dense_part.tile_order, is_sparse);
  std::vector<Tiling> tilings;
  for (std::int64_t room = target.vector_registers - 3; room > 0; room /= 2) {
    const std::vector<Tile> tiles = tiles_within(program, dense_part, *sum, room);
    const auto cost = [&](const Tile& tile) {
      return rough_cost(needs_of(program, nest, *sum, tile).loads, tile, target);
    };
    Tiling tiling = tiling_of(program, nest, *std::ranges::min_element(tiles, {}, cost));
    if (!contains(tilings, tiling)) tilings.push_back(std::move(tiling));
  }
  return tilings;
}

std::vector<Tiling> short_mode_tiles(const Program& program, const Nest& nest, const Target& target) {
  constexpr std::int64_t longest = 5;
  if (!std::holds_alternative<SumBody>(nest.body) || nest.vector_axis == none || program.item_axis != none)
    return {};
  // First those that lie between the lanes of an operand.
  const auto is_between_lanes = [&](AxisId axis) {
    bool between = false;
    for_each_access(nest, [&](const Access& access) {
      const Buffer& buffer = program.buffers[access.buffer];
      between =
          between || (!buffer.strides.empty() && !buffer.pattern && uses(program, access, axis) &&
                      stride_along(program, access, axis) < stride_along(program, access, nest.vector_axis));
    });
    return between;
  };
  std::vector<AxisId> axes(nest.tile_order.rbegin(), nest.tile_order.rend());
  std::erase_if(axes, [&](AxisId axis) {
    return axis == nest.vector_axis || program.extents[axis] == 1 || program.extents[axis] > longest;
  });
  const auto others = std::stable_partition(axes.begin(), axes.end(), is_between_lanes);
  if (others == axes.begin()) return {};
  std::vector<Tiling> tilings;
  Tile tile;
  std::int64_t vectors = 1;
  for (auto axis = axes.begin(); axis != axes.end(); ++axis) {
    vectors *= program.extents[*axis];
    if (vectors >= target.vector_registers) break;
    tile.emplace(tile.begin(), *axis, program.extents[*axis]);
    if (axis + 1 >= others) tilings.push_back(tiling_of(program, nest, tile));
  }
  return tilings;
}

std::vector<Tiling> entrywise_tiles(const Program& program, const Nest& nest, const Target& target) {
  const auto* map = std::get_if<MapBody>(&nest.body);
  if (map != nullptr && map->values.size() > 1) return {};
  if (nest.vector_axis == none || program.item_axis != none || !contains(nest.tile_order, nest.vector_axis) ||
      first_register_loop(program, nest) < nest.loops.size())
    return {};
  Tile tile;
  std::int64_t vectors = 1;
  for (auto axis = nest.tile_order.rbegin(); axis != nest.tile_order.rend(); ++axis) {
    const std::int64_t units = ceil_div(program.extents[*axis], unit_of(nest, *axis));
    if (vectors * units > target.vector_registers * 3 / 8) break;
    vectors *= units;
    if (units > 1) tile.emplace(tile.begin(), *axis, units);
  }
  if (tile.empty()) return {};
  std::vector<Tiling> tilings{tiling_of(program, nest, tile)};
  const auto stays_loop = [&](const Loop& loop) {
    return contains(nest.tile_order, loop.axis) && program.extents[loop.axis] > unit_of(nest, loop.axis) &&
           std::ranges::find(tile, loop.axis, &Tile::value_type::first) == tile.end();
  };
  const auto innermost = std::find_if(nest.loops.rbegin(), nest.loops.rend(), stays_loop);
  if (innermost != nest.loops.rend() && map == nullptr)
    tilings.emplace_back(Tiling(tilings[0])).hoisting = innermost->name;
  return tilings;
}

std::vector<Tiling> hoisting_tiles(const Program& program, const Nest& nest, const Target& target,
                                   std::size_t count) {
  const auto* sum = std::get_if<SumBody>(&nest.body);
  if (sum == nullptr || first_register_loop(program, nest) == nest.loops.size()) return {};
  std::vector<std::pair<double, Tiling>> ranked;
  for (const Tile& tile : tiles_within(program, nest, *sum, target.vector_registers / 2)) {
    const Needs needs = needs_of(program, nest, *sum, tile);
    for (const AxisId axis : nest.tile_order) {
      const auto sized = std::ranges::find(tile, axis, &Tile::value_type::first);
      const std::int64_t size = unit_of(nest, axis) * (sized == tile.end() ? 1 : sized->second);
      const auto [held, share] = invariant_values(program, nest, *sum, tile, axis);
      if (program.extents[axis] < 3 * size || held == 0 || has_zeros_along(program, nest, axis) ||
          held + static_cast<double>(needs.registers) > target.vector_registers + 2) {
        continue;
      }
      Tiling tiling = tiling_of(program, nest, tile);
      tiling.hoisting = loop_name(nest, axis);
      tiling.roll_from = never_rolled;
      std::erase(tiling.order, tiling.hoisting);
      tiling.order.push_back(tiling.hoisting);
      ranked.emplace_back(rough_cost(needs.loads * (1 - share), tile, target), std::move(tiling));
    }
  }
  return cheapest(std::move(ranked), count);
}

std::vector<Tiling> loop_orders(const Tiling& tiling, const Program& program, const Nest& nest) {
  // Loops with one trip stay where they are.
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < tiling.order.size(); ++i) {
    const Loop& loop = *std::ranges::find(nest.loops, tiling.order[i], &Loop::name);
    const auto sized =
        std::ranges::find(tiling.sizes, loop.name, &std::pair<std::string, std::int64_t>::first);
    if ((sized == tiling.sizes.end() ? loop.step : sized->second) < program.extents[loop.axis])
      places.push_back(i);
  }
  constexpr std::ptrdiff_t most_permuted = 3;
  places.erase(places.begin(), places.end() - std::min(most_permuted, std::ssize(places)));
  std::vector<Tiling> tilings;
  std::vector<std::size_t> sources = places;
  do {
    Tiling& other = tilings.emplace_back(tiling);
    for (std::size_t i = 0; i < places.size(); ++i) other.order[places[i]] = tiling.order[sources[i]];
  } while (std::ranges::next_permutation(sources).found);
  return tilings;
}

std::vector<Step> steps_for(const Tiling& tiling, const Nest& nest) {
  if (!tiling.steps.empty()) return tiling.steps;
  std::vector<Step> steps;
  if (!tiling.sizes.empty()) steps.emplace_back(step::Registers{nest.name, tiling.sizes});
  if (tiling.order.size() > 1 && tiling.order != result_loops(nest))
    steps.emplace_back(step::Interchange{nest.name, tiling.order});
  if (!tiling.clustered.empty()) steps.emplace_back(step::Cluster{nest.name, tiling.clustered});
  if (!tiling.hoisting.empty()) steps.emplace_back(step::Hoist{nest.name, tiling.hoisting});
  if (tiling.roll_from != default_roll_from) steps.emplace_back(step::Roll{nest.name, tiling.roll_from});
  if (tiling.factored_sums > 0) steps.emplace_back(step::Factor{nest.name, tiling.factored_sums});
  return steps;
}

}  // namespace tensir::plan
