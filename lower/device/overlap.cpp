// Sorts statements into levels of independent ones, which then need no barrier between them.
#include <map>

#include "lower/device/device_kinds.h"

namespace tensir::lower {
namespace {

// Each goes as late as it can, which keeps temporaries short-lived. Levels count from the end.
void sort_into_levels(const Program& program, Statements& statements) {
  std::map<BufferId, int> read_at;
  std::map<BufferId, int> written_at;
  std::map<StatementId, int> levels;
  for (auto statement = statements.rbegin(); statement != statements.rend(); ++statement) {
    for_each_body(*statement, [&](Statements& body) { sort_into_levels(program, body); });
    const Effects effects = effects_of(program, *statement);
    int level = 1;
    for (const BufferId id : effects.reads) level = std::max(level, written_at[id] + 1);
    for (const BufferId id : effects.writes) level = std::max({level, written_at[id] + 1, read_at[id] + 1});
    for (const BufferId id : effects.reads) read_at[id] = std::max(read_at[id], level);
    for (const BufferId id : effects.writes) written_at[id] = level;
    levels[statement->id] = level;
  }
  std::ranges::stable_sort(statements, std::greater<>(),
                           [&](const Statement& any) { return levels.at(any.id); });
}

}  // namespace

void check(const DeviceLoops& /*loops*/, const step::Overlap& /*step*/) {}

void apply(DeviceLoops& loops, const step::Overlap& /*step*/) {
  sort_into_levels(loops.program, loops.program.body);
}

}  // namespace tensir::lower
