#include "lower/device/team_zeros.h"

#include "lower/analysis/analyze_zeros.h"
#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

// Lets the analysis take the most scattered index of the threads for a vector.
bool mark_scattered_axis(const Program& program, Nest& nest, const NestZeros& zeros) {
  std::size_t most_changes = 2;  // of a range
  for (const Loop& loop : nest.loops) {
    if (loop.step != 1 || !contains(nest.tile_order, loop.axis) || is_irregular(program, nest, loop.axis))
      continue;
    std::size_t changes =
        std::max(zeros.demand.changes(loop.axis).size(), zeros.old.changes(loop.axis).size());
    for (const std::vector<Mask>& inputs : zeros.inputs) {
      for (const Mask& input : inputs) changes = std::max(changes, input.changes(loop.axis).size());
    }
    if (changes <= most_changes || program.extents[loop.axis] > INT32_MAX) continue;
    most_changes = changes;
    nest.vector_axis = loop.axis;
  }
  if (nest.vector_axis == none) return false;
  std::int64_t end = 0;
  for (std::size_t term = 0; term < zeros.inputs.size(); ++term)
    end = std::max(end, hull_along(program, live_products(zeros, term), nest.vector_axis).second);
  if (end == 0) end = hull_along(program, zeros.demand, nest.vector_axis).second;
  nest.lanes = std::max(static_cast<int>(end), 1);
  return true;
}

}  // namespace

Zeros analyze_team_zeros(DeviceLoops& loops) {
  Program& program = loops.program;
  Zeros zeros = analyze_zeros(program);
  if (loops.mapping == Mapping::thread) return zeros;
  std::vector<std::pair<Nest*, StatementId>> marked;
  for_each_statement(program.body, [&](Statement& statement) {
    auto* nest = std::get_if<Nest>(&statement.node);
    if (nest != nullptr && mark_scattered_axis(program, *nest, zeros.nests.at(statement.id)))
      marked.emplace_back(nest, statement.id);
  });
  if (!marked.empty()) zeros = analyze_zeros(program);
  for (const auto& [nest, id] : marked) {
    zeros.nests[id] = widened(zeros.nests[id], *nest);
    nest->vector_axis = none;
    nest->lanes = 1;
  }
  return zeros;
}

}  // namespace tensir::lower
