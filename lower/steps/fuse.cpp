// Computes a producer one tile at a time, inside its consumer's loops.
#include "lower/steps/request.h"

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
        if (ours.buffer != theirs.buffer || (&ours != &producer.result && &theirs != &other.result)) return;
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

}  // namespace

void fuse(Request& request) {
  Program& program = request.program;
  const std::string producer_name = request.nest().nest().name;
  request.expect("into");
  const std::string consumer_name = request.nest().nest().name;
  request.expect("at");
  const std::size_t last = share_loops(program, consumer_name, request.word());
  const Site consumer = find_nest(program, consumer_name);
  const Site source = find_nest(program, producer_name);
  const Site::Place from = source.path.back();
  const std::size_t first = source.path.size() - 1;
  if (first > last || consumer.path[first].list != from.list || consumer.path[first].index <= from.index) {
    refuse("{} does not stand before the loops of {}, in the same region", producer_name, consumer_name);
  }
  Nest& producer = source.nest();
  for_each_access(producer, [&](const Access& access) {
    if (program.buffers[access.buffer].packed)
      refuse("{} uses a packed copy; put this step before 'pack'", producer_name);
  });

  for (std::size_t depth = first; depth <= last; ++depth) {
    const Site::Place place = consumer.path[depth];
    require_independent(program, from.statement(), depth == first ? from.iterator() + 1 : place.list->begin(),
                        place.iterator());
    const auto* band = std::get_if<Band>(&place.statement().node);
    if (band == nullptr) refuse("{} and {} are in different regions", producer_name, consumer_name);
    for (const Loop& loop : band->loops) {
      const AxisId own = matching_axis(program, producer, band->body, loop);
      if (own == loop.axis) continue;
      const std::vector<Loop*> bound = consumer.loops();
      const bool taken = std::ranges::find(producer.loops, loop.axis, &Loop::axis) != producer.loops.end() ||
                         std::ranges::any_of(bound, [&](const Loop* other) { return other->axis == own; });
      if (taken) refuse("{} runs over {} in another role already", producer_name, loop.name);
      replace_axis(producer, own, loop.axis);
    }
  }
  Statements& body = std::get<Band>(consumer.path[last].statement().node).body;
  body.insert(body.begin(), std::move(from.statement()));
  from.list->erase(from.iterator());
}

}  // namespace tensir::lower
