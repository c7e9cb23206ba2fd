#include "plan/fibre_vectors.h"

#include <map>

#include "lower/analysis/constant_matrices.h"
#include "lower/vector/lane_pieces.h"
#include "plan/large_nests.h"
#include "plan/sketch_rules.h"
#include "plan/strides.h"

namespace tensir::plan {
namespace {

// The result, and the operand that each term's matrix acts on.
std::vector<Access> fibre_operands(const Program& program, const Nest& nest) {
  std::vector<Access> operands{nest.result};
  for (const Term& term : std::get<SumBody>(nest.body).terms)
    operands.push_back(*matrix_term(program, term)->operand);
  return operands;
}

bool lies_along(const Program& program, const Access& access, AxisId axis) {
  return stride_along(program, access, axis) == 1;
}

// `none` if the nest is better left to other rules.
AxisId fibre_axis(const ScheduleBuilder& builder, const Nest& nest) {
  constexpr double cost_of_turning = 0.3;
  const Program& program = builder.program();
  const AxisId rows = matrix_rows(program, nest);
  if (rows == none) return none;
  const std::vector<Access> operands = fibre_operands(program, nest);
  const auto is_unfit = [&](const Access& operand) {
    const Buffer& buffer = program.buffers[operand.buffer];
    return buffer.pattern || entry_count(buffer) > most_tracked_entries;
  };
  if (std::ranges::any_of(operands, is_unfit)) return none;
  AxisId best = none;
  double least = 0;
  for (const AxisId axis : nest.tile_order) {
    const std::int64_t extent = program.extents[axis];
    const auto has_axis = [&](const Access& operand) { return uses(program, operand, axis); };
    if (axis == rows || extent < 3 || !std::ranges::all_of(operands, has_axis)) continue;
    double cost =
        static_cast<double>(ceil_div(extent, lanes_along(program, nest, axis, builder.vector_bytes()))) /
        static_cast<double>(extent);
    if (!lies_along(program, nest.result, axis)) cost *= 1 + cost_of_turning;
    if (!lies_along(program, operands[1], axis)) cost *= 1 + cost_of_turning;
    if (best != none && cost >= least) continue;
    best = axis;
    least = cost;
  }
  return best;
}

// The temporaries that can lie along the fibres, since only such products use them, and all in one way.
std::set<BufferId> turnable_temporaries(const Program& program, const std::map<std::string, AxisId>& axes) {
  std::map<BufferId, std::set<std::ptrdiff_t>> modes;
  for_each_nest(program.body, [&](const Nest& nest) {
    for_each_access(nest, [&](const Access& access) {
      const auto has_fibres = [&](const Coordinate& coordinate) {
        return axes.contains(nest.name) && coordinate.axes == along(axes.at(nest.name)).axes;
      };
      const auto mode = std::ranges::find_if(access.coordinates, has_fibres);
      modes[access.buffer].insert(mode == access.coordinates.end() ? none
                                                                   : mode - access.coordinates.begin());
    });
  });
  std::set<BufferId> turnable;
  for (const auto& [id, used] : modes) {
    const Buffer& buffer = program.buffers[id];
    if (buffer.home == Home::temporary && buffer.strides.empty() && used.size() == 1 && !used.contains(none))
      turnable.insert(id);
  }
  return turnable;
}

}  // namespace

bool vectorize_across_fibres(ScheduleBuilder& builder) {
  const Program& program = builder.program();
  std::map<std::string, AxisId> axes;
  for (const Nest& nest : builder.nests()) {
    if (const AxisId axis = fibre_axis(builder, nest); axis != none) axes[nest.name] = axis;
  }
  const std::set<BufferId> turnable = turnable_temporaries(program, axes);
  for (const Nest& nest : builder.nests()) {
    if (!axes.contains(nest.name)) continue;
    const AxisId axis = axes.at(nest.name);
    const std::string& loop = loop_name(nest, axis);
    const std::int64_t lanes = lanes_along(program, nest, axis, builder.vector_bytes());
    const auto needs_turning = [&](const Access& operand) {
      return !turnable.contains(operand.buffer) && !lies_along(program, operand, axis);
    };
    // A vector for so few fibres would cost more than vectors along the rows.
    const std::int64_t last_fibres = program.extents[axis] > lanes ? program.extents[axis] % lanes : 0;
    if (last_fibres > 0 && 4 * last_fibres <= lanes) split_partial_vector(builder, nest.name, loop, lanes);
    const std::vector<Access> operands = fibre_operands(program, nest);
    for (const Access& operand : std::span(operands).subspan(1)) {
      const std::string name = program.buffers[operand.buffer].name;
      const Nest now = builder.nest(nest.name);
      const Access* taken = first_factor(program, now, name);
      if (!needs_turning(operand) || taken == nullptr || taken->coordinates != operand.coordinates) continue;
      builder.add(step::Copy{nest.name, name});
      builder.add(step::Vectorize{program.buffers.back().name, loop, lanes});
    }
    if (needs_turning(nest.result)) builder.add(step::Copy{nest.name, step::Copy::result});
    builder.add(step::Vectorize{nest.name, loop, lanes});
  }
  return !axes.empty();
}

std::vector<Tiling> turning_tiles(const Program& program, const Nest& nest) {
  const auto* sum = std::get_if<SumBody>(&nest.body);
  if (sum == nullptr || sum->terms.size() != 1 || sum->terms[0].inputs.size() != 1 ||
      first_register_loop(program, nest) < nest.loops.size() || nest.vector_axis == program.item_axis ||
      !contains(nest.tile_order, nest.vector_axis) || nest.lanes / 2 * ir::size_of(sum->type) <= piece_bytes)
    return {};
  std::vector<Tiling> tilings;
  for (const AxisId axis : nest.tile_order) {
    if (axis == nest.vector_axis || program.extents[axis] < nest.lanes / 2) continue;
    Tiling& tiling = tilings.emplace_back();
    tiling.sizes = {{loop_name(nest, axis), nest.lanes / 2}};
    tiling.order = result_loops(nest);
  }
  return tilings;
}

}  // namespace tensir::plan
