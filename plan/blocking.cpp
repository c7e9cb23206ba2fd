#include "plan/blocking.h"

#include <cmath>
#include <numeric>

#include "lower/analysis/memory.h"
#include "lower/loops/queries.h"
#include "lower/vector/lane_pieces.h"
#include "plan/blocked_loops.h"

namespace tensir::plan {
namespace {

constexpr double passing_block_bytes = 4 << 20;
constexpr double least_shared_products = 1 << 20;  // in one run of a parallel loop

class Blocker {
 public:
  Blocker(const LargeProduct& product, const LargeProduct::Tile& tile, const Blocking& blocking,
          const Target& target)
      : p_(product),
        nest_(product.nest),
        tile_(tile),
        blocking_(blocking),
        target_(target),
        loops_(product.program, product.nest, tile.order, tile.sizes) {}

  std::vector<Step> run() {
    choose_blocks();
    const AxisId shared = choose_shared_axis();
    std::array<List, 4> outer;
    std::array<List, 4> inner;
    for (const Role role : {batch, columns, summed, rows}) {
      std::tie(outer.at(role), inner.at(role)) = loops_.cut(p_.axes.at(role));
      put_first(outer.at(role), shared);
    }
    // Packed blocks stay while the result goes by; without them, a block of the result stays.
    const List around = packs_resident_ ? joined({outer[batch], outer[columns], outer[summed], outer[rows]})
                                        : joined({outer[batch], outer[rows], outer[columns], outer[summed]});
    const List tiles = packs_resident_       ? joined({inner[batch], inner[columns], inner[rows]})
                       : has_batch_vectors() ? joined({inner[rows], inner[columns], inner[batch]})
                                             : joined({inner[batch], inner[rows], inner[columns]});
    loops_.interchange(joined({around, tiles, inner[summed]}));
    if (!inner[summed].empty()) unroll(inner[summed].back());
    look_ahead(tiles);
    const auto parallel = std::ranges::find(around, shared, &Named::axis);
    if (parallel != around.end()) loops_.add(step::Parallel{nest_.name, parallel->name});

    // In the order of the factors, since `pack` takes the first of two with one name.
    std::string previous;
    for (const Access& input : std::get<SumBody>(nest_.body).terms[0].inputs) {
      const bool resides = &input == p_.resident.access;
      if (resides ? packs_resident_ : packs_passing_)
        previous = pack(resides ? p_.resident : p_.passing, around, parallel, previous);
    }
    return std::move(loops_.steps);
  }

 private:
  using Named = BlockedLoops::Named;
  using List = BlockedLoops::List;
  using Role = LargeProduct::Role;
  static constexpr Role rows = Role::rows, columns = Role::columns, summed = Role::summed,
                        batch = Role::batch;

  static List joined(std::initializer_list<List> parts) {
    List all;
    for (const List& part : parts) all.insert(all.end(), part.begin(), part.end());
    return all;
  }

  [[nodiscard]] std::int64_t extent(AxisId axis) const { return p_.program.extents[axis]; }
  [[nodiscard]] bool has_batch_vectors() const { return contains(p_.axes[batch], nest_.vector_axis); }
  [[nodiscard]] double bytes() const { return static_cast<double>(p_.scalar_bytes); }

  [[nodiscard]] double block_points(const std::vector<AxisId>& axes) const {
    double points = 1;
    for (const AxisId axis : axes)
      points *= static_cast<double>(std::min(loops_.blocks.at(axis), extent(axis)));
    return points;
  }

  // Grows the blocks of a role from the innermost axis on, to equal sizes within `room` points.
  double fill(Role role, double room) {
    const std::vector<AxisId>& axes = p_.axes.at(role);
    for (const AxisId axis : axes) {
      const std::int64_t granule = granules_.at(axis);
      const std::int64_t units = ceil_div(extent(axis), granule);
      const double most = std::clamp(room / block_points(axes), 1.0, static_cast<double>(units));
      loops_.blocks[axis] = granule * ceil_div(units, ceil_div(units, static_cast<std::int64_t>(most)));
    }
    return block_points(axes);
  }

  // A block has whole tiles, and whole cache lines of every operand.
  void choose_granules() {
    for (const Loop& loop : nest_.loops) {
      std::int64_t granule = size_along(tile_.sizes, loop.axis);
      for (const Strides* operand : {&p_.result, &p_.resident.strides, &p_.passing.strides}) {
        if (operand->is_adjacent(loop.axis))
          granule = std::lcm(granule, cache_line / std::min(operand->scalar_bytes, p_.scalar_bytes));
      }
      granules_[loop.axis] = granule;
    }
    loops_.blocks = granules_;
  }

  // The points of the sum for which a tile stays in registers.
  [[nodiscard]] double depth_room() const {
    // With more columns, fewer steps would not pay for the visit to the result.
    const double most_streams = p_.points[columns] < 4 ? 8 : 16;
    constexpr double short_row_bytes = 512;
    // Partial sums cannot go through a narrower result.
    if (p_.result.scalar_bytes < p_.scalar_bytes) return INFINITY;
    const double usual = blocking_.depth * target_.l1_bytes / 16 / bytes();
    if (packs_resident_) return has_batch_vectors() ? usual / 2 : usual;
    // In place, each step of the sum is a stream of its own, unless the factor runs along the sum.
    const Strides& factor = p_.resident.strides;
    const AxisId first = p_.axes[summed][0];
    if (!factor.has(first) || factor.is_adjacent(first)) return 8 * usual;
    const bool stays_in_l2 = factor.bytes <= target_.l2_bytes / 4.0;
    return stays_in_l2 ||
                   static_cast<double>(factor.scalars.at(first) * factor.scalar_bytes) <= short_row_bytes
               ? usual
               : blocking_.depth * most_streams;
  }

  void choose_blocks() {
    constexpr double least_rows_to_pack = 64;
    choose_granules();
    packs_resident_ = blocking_.packs && p_.passing.access != nullptr;
    const double l2 = target_.l2_bytes;
    const double smallest =
        p_.points[rows] * p_.points[columns] + (p_.points[rows] + p_.points[columns]) * p_.points[summed];
    const double batches = fill(batch, has_batch_vectors() ? l2 / 2 / bytes() / smallest : 1);
    const double micro_panel =
        std::max(block_points(p_.axes[rows]), block_points(p_.axes[columns])) * batches;
    if (micro_panel * std::min(depth_room(), p_.points[summed]) * bytes() > passing_block_bytes)
      packs_resident_ = false;
    const double depth = fill(summed, depth_room());
    const double row_bytes = bytes() * batches * (packs_resident_ ? depth : 4 * p_.points[columns]);
    const double block_rows = fill(rows, blocking_.rows * l2 / 2 / row_bytes);

    const Strides& passing = p_.passing.strides;
    const bool lies_well = passing.is_adjacent(p_.axes[summed][0]) || passing.bytes <= target_.l1_bytes;
    packs_passing_ = packs_resident_ && (p_.points[rows] >= least_rows_to_pack || !lies_well ||
                                         p_.passing.access->buffer == p_.resident.access->buffer);
    // With one block of rows, a packed micro-panel is used once, and should not have left L2 by
    // then.
    const bool used_once = packs_passing_ && block_rows >= p_.points[rows];
    fill(columns, (used_once ? l2 / 2 : passing_block_bytes) / (bytes() * batches * depth));
  }

  [[nodiscard]] bool pays_to_share(Role role) const {
    constexpr double least_columns = 192;
    if (!packs_resident_ || role == batch) return true;
    // Each block of columns packs the resident factor again, and the loop over rows is entered for each
    // block.
    if (role == columns) return p_.points[columns] >= least_columns;
    return p_.points[rows] * block_points(p_.axes[columns]) * block_points(p_.axes[summed]) *
               block_points(p_.axes[batch]) >=
           least_shared_products;
  }

  AxisId choose_shared_axis() {
    constexpr double enough_rows = 256;
    const double products = p_.points[rows] * p_.points[columns] * p_.points[summed] * p_.points[batch];
    if (products < least_shared_products) return none;
    const bool by_rows = p_.points[rows] >= std::min(enough_rows, p_.points[columns]);
    for (const double least_share : {0.9, 0.6}) {
      for (const Role role : {batch, by_rows ? rows : columns, by_rows ? columns : rows}) {
        if (!pays_to_share(role)) continue;
        const AxisId axis = loops_.balance(p_.axes.at(role), granules_, least_share);
        if (axis != none) return axis;
      }
    }
    return none;
  }

  void unroll(const Named& innermost) {
    constexpr std::int64_t written_out = 8;
    const Strides& factor = p_.resident.strides;
    // Steps that are written out side by side load their factor with a transpose.
    const bool turns = !packs_resident_ && factor.is_adjacent(innermost.axis);
    const std::int64_t side_by_side = 2 * piece_bytes / factor.scalar_bytes;
    if (turns && innermost.trips > side_by_side) {
      loops_.add(step::Tile{nest_.name, innermost.name, side_by_side});
      loops_.add(step::Unroll{nest_.name, innermost.name});
    } else {
      loops_.add(step::Unroll{
          nest_.name, innermost.name,
          turns || innermost.trips <= written_out ? std::nullopt : std::optional<std::int64_t>(4)});
    }
  }

  // A tile starts with the result's old values, and would wait for them.
  void look_ahead(const List& tiles) {
    constexpr double least_depth = 16;
    if (!blocking_.looks_ahead || !packs_resident_ || p_.result.bytes <= target_.l2_bytes / 2.0 ||
        block_points(p_.axes[summed]) < least_depth)
      return;
    const auto loop =
        std::find_if(tiles.rbegin(), tiles.rend(), [](const Named& any) { return any.trips > 2; });
    if (loop != tiles.rend()) loops_.add(step::Lookahead{nest_.name, loop->name});
  }

  // In the innermost of the loops over blocks that the factor depends on. Gives the name of the copy.
  std::string pack(const LargeProduct::Factor& factor, const List& around, List::const_iterator parallel,
                   const std::string& previous) {
    const std::string& operand = p_.program.buffers[factor.access->buffer].name;
    auto end = around.end();
    while (end != around.begin() && !factor.strides.has(std::prev(end)->axis)) --end;
    loops_.add(step::Pack{nest_.name, operand,
                          end == around.begin() ? std::nullopt : std::optional(std::prev(end)->name)});
    Nest copy = nest_;
    copy.name += "/" + operand;
    if (copy.name == previous) copy.name += "'";
    schedule_copy(copy, factor.strides, parallel != around.end() && end <= parallel);
    return copy.name;
  }

  // The copy goes through the factor in the order of its memory, a tile of the product at a time.
  void schedule_copy(const Nest& copy, const Strides& source, bool may_be_parallel) {
    constexpr double bytes_ahead = 2048;
    constexpr double least_shared_bytes = 128 << 10;
    Sizes sizes;
    std::vector<AxisId> order;
    for (const AxisId axis : tile_.order) {
      if (source.has(axis)) sizes[order.emplace_back(axis)] = tile_.sizes.at(axis);
    }
    const std::int64_t widest = target_.vector_bytes / std::max(source.scalar_bytes, p_.scalar_bytes);
    AxisId along = nest_.vector_axis;
    std::int64_t lanes = std::min<std::int64_t>(nest_.lanes, widest);
    if (!source.has(along)) {
      along = source.adjacent;
      const bool is_straight = !order.empty() && order.back() == along;
      lanes = along == none ? 1
              : is_straight ? std::gcd(sizes[along], widest)
                            : std::min<std::int64_t>(
                                  widest, lanes_along(p_.program, nest_, along, target_.vector_bytes));
    }
    if (source.adjacent != none) {
      const std::int64_t run = source.adjacent == along ? lanes : piece_bytes / source.scalar_bytes;
      if (!sizes.contains(source.adjacent)) order.push_back(source.adjacent);
      sizes[source.adjacent] = std::lcm(size_along(sizes, source.adjacent), run);
    }
    if (lanes > 1) loops_.add(step::Vectorize{copy.name, loop_name(copy, along), lanes});

    BlockedLoops loops(p_.program, copy, order, sizes);
    List list;
    auto tile_bytes = static_cast<double>(source.scalar_bytes);
    for (auto axis = source.axes.rbegin(); axis != source.axes.rend(); ++axis) {
      const std::int64_t range = std::min(loops_.blocks.at(*axis), extent(*axis));
      list.push_back({loop_name(copy, *axis), *axis, ceil_div(range, size_along(sizes, *axis))});
      tile_bytes *= static_cast<double>(std::min(size_along(sizes, *axis), range));
    }
    loops.interchange(list);
    if (blocking_.looks_ahead && source.bytes > target_.l2_bytes)
      loops.look_ahead(list, tile_bytes, bytes_ahead);
    const auto shared = std::ranges::find_if(list, [](const Named& loop) { return loop.trips > 3; });
    if (may_be_parallel && shared != list.end() && block_points(source.axes) * bytes() >= least_shared_bytes)
      loops.add(step::Parallel{copy.name, shared->name});
    loops_.steps.insert(loops_.steps.end(), loops.steps.begin(), loops.steps.end());
  }

  const LargeProduct& p_;
  const Nest& nest_;
  const LargeProduct::Tile& tile_;
  const Blocking& blocking_;
  const Target& target_;
  BlockedLoops loops_;
  Sizes granules_;
  bool packs_resident_ = false;
  bool packs_passing_ = false;
};

}  // namespace

std::vector<Step> blocking_steps(const LargeProduct& product, const LargeProduct::Tile& tile,
                                 const Blocking& blocking, const Target& target) {
  return Blocker(product, tile, blocking, target).run();
}

}  // namespace tensir::plan
