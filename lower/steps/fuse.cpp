// Computes a producer one tile at a time, inside its consumer's loops.
#include "lower/steps/kinds.h"

namespace tensir::lower {
namespace {

// The axes of the producer's result that select the same slice in `ours` as `axis` does in `theirs`.
std::set<AxisId> matching_axes(const Program& program, const Nest& producer, const Access& ours,
                               const Access& theirs, AxisId axis) {
  if (axis == program.item_axis) return uses(program, ours, axis) ? std::set{axis} : std::set<AxisId>{};
  std::set<AxisId> matches;
  for (std::size_t mode = 0; mode < ours.coordinates.size(); ++mode) {
    Coordinate renamed = ours.coordinates[mode];
    if (renamed.axes.size() != 1) continue;
    const AxisId own = std::exchange(renamed.axes[0].first, axis);
    if (renamed == theirs.coordinates[mode] && program.extents[own] == program.extents[axis] &&
        uses(program, producer.result, own)) {
      matches.insert(own);
    }
  }
  return matches;
}

// Every pair of accesses that must keep their order has to fall into one iteration of the loop.
AxisId matching_axis(const Program& program, const Nest& producer, const Statements& body, const Loop& loop) {
  std::optional<std::set<AxisId>> candidates;
  for_each_nest(body, [&](const Nest& other) {
    for_each_access(producer, [&](const Access& ours) {
      for_each_access(other, [&](const Access& theirs) {
        if (ours.buffer != theirs.buffer || (!is_result_of(producer, ours) && !is_result_of(other, theirs)))
          return;
        std::set<AxisId> matches = matching_axes(program, producer, ours, theirs, loop.axis);
        if (candidates) std::erase_if(matches, [&](AxisId axis) { return !candidates->contains(axis); });
        if (matches.empty()) {
          refuse("{} and {} do not go through {} in step along {}", producer.name, other.name,
                 program.buffers[ours.buffer].name, loop.name);
        }
        candidates = matches;
      });
    });
  });
  if (candidates) return *candidates->begin();
  // Any order is right, so it is the one in which they read something in step.
  std::set<AxisId> matches;
  for_each_nest(body, [&](const Nest& other) {
    for_each_input(producer, [&](const Access& ours) {
      for_each_input(other, [&](const Access& theirs) {
        if (matches.empty() && ours.buffer == theirs.buffer)
          matches = matching_axes(program, producer, ours, theirs, loop.axis);
      });
    });
  });
  if (matches.empty())
    refuse("nothing inside {} uses the result of {}, or reads an input in step with it", loop.name,
           producer.name);
  return *matches.begin();
}

template <class AnySite>
void require_before(const AnySite& producer, const AnySite& consumer, std::size_t last_depth) {
  const std::size_t depth = producer.path.size() - 1;
  if (depth > last_depth || consumer.path[depth].list != producer.path[depth].list ||
      consumer.path[depth].index <= producer.path[depth].index)
    refuse("{} does not stand before the loops of {}, in the same region", producer.nest().name,
           consumer.nest().name);
}

// A copy of the consumer's loop tree, after one of the producer if that is outside it.
Statements trees_of(const ScheduledLoops& loops, const step::Fuse& step) {
  const ConstSite producer = find_loop_nest(loops, step.producer);
  const ConstSite consumer = find_loop_nest(loops, step.consumer);
  const ConstSite::Place from = producer.path.back();
  const ConstSite::Place root = consumer.root();
  if (&producer.root().statement() == &root.statement()) return {root.statement()};
  require_before(producer, consumer, consumer.path.size() - 1);
  if (from.list != root.list) refuse("{} and {} are in different regions", step.producer, step.consumer);
  require_independent(loops.program, from.statement(), {from.iterator() + 1, root.iterator()});
  return {from.statement(), root.statement()};
}

// The consumer's loop tree, with the producer in it.
Statement fused_tree(const ScheduledLoops& loops, const step::Fuse& step, StatementId& next_statement) {
  const Program& program = loops.program;
  Statements trees = trees_of(loops, step);
  Site consumer = find_nest(trees, step.consumer);
  const std::size_t last = share_loops(consumer, step.loop, next_statement);
  const Site source = find_nest(trees, step.producer);
  require_before(source, consumer, last);
  const Site::Place from = source.path.back();
  const std::size_t first = source.path.size() - 1;
  Nest& producer = source.nest();
  if (has_packed_operand(program, producer))
    refuse("{} uses a packed copy; put this step before 'pack'", step.producer);

  for (std::size_t depth = first; depth <= last; ++depth) {
    const Site::Place place = consumer.path[depth];
    require_independent(program, from.statement(),
                        {depth == first ? from.iterator() + 1 : place.list->begin(), place.iterator()});
    const auto& band = std::get<Band>(place.statement().node);
    for (const Loop& loop : band.loops) {
      const AxisId own = matching_axis(program, producer, band.body, loop);
      if (own == loop.axis) continue;
      const std::vector<Loop*> bound = consumer.loops();
      const bool taken = std::ranges::find(producer.loops, loop.axis, &Loop::axis) != producer.loops.end() ||
                         std::ranges::any_of(bound, [&](const Loop* other) { return other->axis == own; });
      if (taken) refuse("{} runs over {} in another role already", step.producer, loop.name);
      replace_axis(producer, own, loop.axis);
    }
  }
  Statements& body = std::get<Band>(consumer.path[last].statement().node).body;
  body.insert(body.begin(), std::move(from.statement()));
  from.list->erase(from.iterator());
  return std::move(trees.back());
}

}  // namespace

void check(const ScheduledLoops& loops, const step::Fuse& step) {
  StatementId next_statement = loops.program.next_statement;
  check_loops(loops.program, fused_tree(loops, step, next_statement));
}

void apply(ScheduledLoops& loops, const step::Fuse& step) {
  Statement fused = fused_tree(loops, step, loops.program.next_statement);
  const Site::Place from = find_nest(loops, step.producer).root();
  const Site::Place root = find_nest(loops, step.consumer).root();
  root.statement() = std::move(fused);
  if (from.index != root.index) from.list->erase(from.iterator());
}

}  // namespace tensir::lower
