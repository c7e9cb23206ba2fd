#include "lower/steps/parallel_loops.h"

#include "lower/loops/queries.h"
#include "lower/steps/refusal.h"

namespace tensir::lower {
namespace {

// Whether the two reach the same entry only at the same index of the axis.
bool go_in_step(const Program& program, const Access& a, const Access& b, AxisId axis) {
  // A view never has two entries at one address.
  if (a == b || axis == program.item_axis) return uses(program, a, axis) && uses(program, b, axis);
  for (std::size_t mode = 0; mode < a.coordinates.size(); ++mode) {
    const Coordinate& place = a.coordinates[mode];
    if (place == b.coordinates[mode] && place.axes.size() == 1 && place.axes[0].first == axis) return true;
  }
  return false;
}

void require_apart(const Program& program, const Loop& loop, const std::vector<const Nest*>& nests) {
  for (const Nest* writer : nests) {
    // Each iteration fills a packed copy of its own for the nest that follows.
    if (program.buffers[writer->result.buffer].packed && nests.size() > 1) continue;
    for (const Nest* other : nests) {
      const auto require = [&](const Access& used) {
        require_in_step(program, loop, *writer, other->name, used);
      };
      // A nest's own inputs are a result's very entries, or none of them.
      other == writer ? require(other->result) : for_each_access(*other, require);
    }
  }
}

void unmark_inner_loops(Statement& statement, bool is_inside) {
  const auto unmark = [&](std::vector<Loop>& loops) {
    for (Loop& loop : loops) {
      loop.parallel = loop.parallel && !is_inside;
      is_inside = is_inside || loop.parallel;
    }
  };
  if (auto* nest = std::get_if<Nest>(&statement.node)) unmark(nest->loops);
  if (auto* band = std::get_if<Band>(&statement.node)) unmark(band->loops);
  for_each_body(statement, [&](Statements& body) {
    for (Statement& inner : body) unmark_inner_loops(inner, is_inside);
  });
}

}  // namespace

bool runs_on_threads(const Program& program, const Loop& loop) {
  return loop.parallel && loop.step < program.extents[loop.axis];
}

void require_in_step(const Program& program, const Loop& loop, const Nest& writer, const std::string& user,
                     const Access& used) {
  for_each_result(writer, [&](const Access& result) {
    // The results of one nest share no entry.
    if (used.buffer != result.buffer || (&used != &result && is_result_of(writer, used))) return;
    if (go_in_step(program, result, used, loop.axis)) return;
    refuse("{} cannot be parallel: what {} writes to {} in one iteration, {} may use in another", loop.name,
           writer.name, program.buffers[used.buffer].name, user);
  });
}

void require_independent_iterations(const Program& program, const Statement& statement) {
  const auto require = [&](const std::vector<Loop>& loops) {
    for (const Loop& loop : loops) {
      if (!runs_on_threads(program, loop)) continue;
      std::vector<const Nest*> nests;
      walk(statement, [&](const Statement& inner) {
        if (const auto* nest = std::get_if<Nest>(&inner.node)) nests.push_back(nest);
      });
      require_apart(program, loop, nests);
    }
  };
  if (const auto* nest = std::get_if<Nest>(&statement.node)) require(nest->loops);
  if (const auto* band = std::get_if<Band>(&statement.node)) require(band->loops);
}

void keep_outermost_parallel_loops(Statements& statements) {
  for (Statement& statement : statements) unmark_inner_loops(statement, false);
}

}  // namespace tensir::lower
