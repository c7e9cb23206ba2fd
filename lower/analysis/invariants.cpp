#include "lower/analysis/invariants.h"

#include "lower/loops/queries.h"

namespace tensir::lower {

bool is_shared_input(const Program& program, const Buffer& buffer) {
  if (buffer.home != Home::argument) return buffer.home == Home::constant;
  return group_of(program, buffer) == nullptr && !program.parameters[buffer.argument].written;
}

std::vector<BufferId> find_invariants(const Program& program) {
  // Such a temporary shares its memory with no other.
  constexpr std::int64_t most_entries = 1 << 16;
  if (!has_items(program)) return {};
  std::vector<int> writers_left(program.buffers.size());
  for_each_statement(program.body, [&](const Statement& statement) {
    for (const BufferId id : own_effects(program, statement).writes) ++writers_left[id];
  });
  std::set<BufferId> ruled_out;
  for_each_access_in(program.body, [&](const Access& access) {
    if (!is_static(access)) ruled_out.insert(access.buffer);
  });

  std::vector<BufferId> found;
  std::vector<bool> is_found(program.buffers.size());
  for (const Statement& statement : program.body) {
    const auto* nest = std::get_if<Nest>(&statement.node);
    const BufferId result = nest != nullptr ? nest->result.buffer : none;
    bool reads_the_same = true;
    for (const BufferId id : effects_of(program, statement).reads) {
      if (id == result) continue;
      if (writers_left[id] > 0) ruled_out.insert(id);
      reads_the_same = reads_the_same && (is_shared_input(program, program.buffers[id]) || is_found[id]);
    }
    if (nest == nullptr) continue;
    const Buffer& buffer = program.buffers[result];
    if (!nest->more_results.empty() || buffer.spans_items)
      for_each_result(*nest, [&](const Access& access) { ruled_out.insert(access.buffer); });
    const bool has_lanes = buffer.varies && program.item_axis != none;
    if (!reads_the_same || has_lanes || buffer.home != Home::temporary || entry_count(buffer) > most_entries)
      ruled_out.insert(result);
    is_found[result] = --writers_left[result] == 0 && !ruled_out.contains(result);
    if (is_found[result]) found.push_back(result);
  }
  return found;
}

void mark_invariants(Program& program) {
  for (const BufferId id : find_invariants(program)) program.buffers[id].is_invariant = true;
}

}  // namespace tensir::lower
