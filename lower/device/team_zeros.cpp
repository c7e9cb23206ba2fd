#include "lower/device/team_zeros.h"

#include "lower/analysis/analyze_zeros.h"
#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

// The constants that are read from memory, and only ever as matrices.
std::set<BufferId> matrix_tables(const Program& program) {
  std::set<BufferId> tables;
  for (BufferId id = 0; id < std::ssize(program.buffers); ++id) {
    const Buffer& buffer = program.buffers[id];
    if (buffer.data && buffer.stored_dense && buffer.extents.size() > 1 &&
        entry_count(buffer) <= most_tracked_entries)
      tables.insert(id);
  }
  for_each_access_in(program.body, [&](const Access& access) {
    const auto is_cut = [](const Coordinate& coordinate) { return !coordinate.axes.empty(); };
    if (access.coordinates.size() > 2 &&
        std::any_of(access.coordinates.begin() + 2, access.coordinates.end(), is_cut))
      tables.erase(access.buffer);
  });
  return tables;
}

// Ones from the top of each column to its last entry, with no empty column before one that has entries. Its
// zeros lie at the ends of loops, so they shorten these and never cut them in pieces.
ir::SparseTensor skyline_of(const Buffer& table) {
  const std::int64_t rows = table.extents[0];
  std::vector<std::int64_t> heights(entry_count(table) / rows);
  table.data->for_each_entry(
      [&](std::int64_t position, ir::Number /*value*/) { heights[position / rows] = position % rows + 1; });
  for (std::int64_t column = std::ssize(heights) - 1; column > 0; --column) {
    if (heights[column] > 0 && column % table.extents[1] != 0)
      heights[column - 1] = std::max<std::int64_t>(heights[column - 1], 1);
  }
  const std::int64_t size = ir::size_of(table.scalar);
  ir::Tensor ones{table.scalar, table.extents, std::vector<std::byte>(entry_count(table) * size)};
  for (std::int64_t position = 0; position < entry_count(table); ++position) {
    if (position % rows < heights[position / rows])
      ir::write_scalar(table.scalar, &ones.bytes[position * size], number_of(table.scalar, 1));
  }
  return ir::SparseTensor(ones);
}

// Lets the analysis take the most scattered index of the threads for a vector.
void mark_scattered_axis(const Program& program, Nest& nest, const NestZeros& zeros, bool reads_table) {
  std::size_t most_changes = reads_table ? 0 : 2;  // of a range
  std::int64_t step = 1;
  for (const Loop& loop : nest.loops) {
    const std::int64_t extent = program.extents[loop.axis];
    if (loop.step >= extent || !contains(nest.tile_order, loop.axis) ||
        is_irregular(program, nest, loop.axis))
      continue;
    std::size_t changes =
        std::max(zeros.demand.changes(loop.axis).size(), zeros.old.changes(loop.axis).size());
    for (const std::vector<Mask>& inputs : zeros.inputs) {
      for (const Mask& input : inputs) changes = std::max(changes, input.changes(loop.axis).size());
    }
    if (changes <= most_changes || extent > INT32_MAX / 2) continue;
    most_changes = changes;
    nest.vector_axis = loop.axis;
    step = loop.step;
  }
  if (nest.vector_axis == none) return;
  std::int64_t end = 0;
  for (std::size_t term = 0; term < zeros.inputs.size(); ++term)
    end = std::max(end, hull_along(program, live_products(zeros, term), nest.vector_axis).second);
  if (end == 0) end = hull_along(program, zeros.demand, nest.vector_axis).second;
  nest.lanes = static_cast<int>(round_up(std::max<std::int64_t>(end, 1), step));
}

}  // namespace

Zeros analyze_team_zeros(const DeviceLoops& loops) {
  if (loops.mapping == Mapping::thread) return analyze_zeros(loops.program);
  const std::set<BufferId> tables = matrix_tables(loops.program);
  Program seen = loops.program;
  for (const BufferId id : tables) {
    Buffer& table = seen.buffers[id];
    table.data = std::make_shared<ir::SparseTensor>(skyline_of(table));
    table.stored_dense = false;
  }
  Zeros zeros = analyze_zeros(seen);
  std::vector<std::pair<const Nest*, StatementId>> marked;
  for_each_statement(seen.body, [&](Statement& statement) {
    auto* nest = std::get_if<Nest>(&statement.node);
    if (nest == nullptr) return;
    bool reads_table = false;
    for_each_input(*nest, [&](const Access& input) { reads_table |= tables.contains(input.buffer); });
    mark_scattered_axis(loops.program, *nest, zeros.nests.at(statement.id), reads_table);
    if (nest->vector_axis != none) marked.emplace_back(nest, statement.id);
  });
  if (!marked.empty()) zeros = analyze_zeros(seen);
  for (const auto& [nest, id] : marked) zeros.nests[id] = widened(zeros.nests[id], *nest);
  return zeros;
}

}  // namespace tensir::lower
