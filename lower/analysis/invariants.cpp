#include "lower/analysis/invariants.h"

#include "lower/loops/queries.h"

namespace tensir::lower {

bool is_same_throughout_call(const Program& program, const Buffer& buffer) {
  if (buffer.home != Home::argument) return buffer.home == Home::constant || buffer.is_invariant;
  return group_of(program, buffer) == nullptr && !program.parameters[buffer.argument].written;
}

void mark_invariants(Program& program) {
  // Such a temporary shares its memory with no other.
  constexpr std::int64_t most_entries = 1 << 16;
  if (!has_items(program)) return;
  std::vector<int> writers(program.buffers.size());
  for_each_statement(program.body, [&](const Statement& statement) {
    for (const BufferId id : own_effects(program, statement).writes) ++writers[id];
  });
  const auto is_same = [&](BufferId id) { return is_same_throughout_call(program, program.buffers[id]); };
  for (const Statement& statement : program.body) {
    const auto* nest = std::get_if<Nest>(&statement.node);
    if (nest == nullptr) continue;
    const auto* sum = std::get_if<SumBody>(&nest->body);
    Buffer& result = program.buffers[nest->result.buffer];
    result.is_invariant = result.home == Home::temporary && !result.varies &&
                          writers[nest->result.buffer] == 1 && entry_count(result) <= most_entries &&
                          (sum == nullptr || is_literal(sum->beta, 0)) &&
                          std::ranges::all_of(own_effects(program, statement).reads, is_same);
  }
}

}  // namespace tensir::lower
