#include "lower/steps/kinds.h"

namespace tensir::lower {
namespace {

// The statement that moves, and the one before which it ends up, in the innermost list that has both nests.
template <class Loops>
auto source_and_target(Loops& loops, const step::Reorder& step) {
  const auto other = find_nest(loops, step.other);
  const auto moved = find_nest(loops, step.nest);
  std::size_t depth = 0;
  const std::size_t depths = std::min(moved.path.size(), other.path.size());
  while (depth + 1 < depths && &moved.path[depth].statement() == &other.path[depth].statement()) ++depth;
  const auto from = moved.path[depth];
  if (from.list != other.path[depth].list || from.index == other.path[depth].index)
    refuse("{} and {} are not two statements of one region", step.nest, step.other);
  return std::pair(from.iterator(),
                   other.path[depth].iterator() + (step.side == step::Reorder::after ? 1 : 0));
}

}  // namespace

void check(const ScheduledLoops& loops, const step::Reorder& step) {
  const auto [source, target] = source_and_target(loops, step);
  require_independent(loops.program, *source,
                      source < target ? std::span(source + 1, target) : std::span(target, source));
}

void apply(ScheduledLoops& loops, const step::Reorder& step) {
  const auto [source, target] = source_and_target(loops, step);
  if (source < target) {
    std::rotate(source, source + 1, target);
  } else {
    std::rotate(target, source, source + 1);
  }
}

}  // namespace tensir::lower
