// Fuses nests that add into one result, so that they share a tile of accumulators.
#include "lower/steps/request.h"

namespace tensir::lower {
namespace {

// More would save next to nothing, and the time to lower a nest grows faster than its terms.
constexpr std::size_t most_terms = 64;

SumBody& sum_of(const Program& program, const Site& site) {
  Nest& nest = site.nest();
  site.require_unshared();
  if (!std::holds_alternative<SumBody>(nest.body)) refuse("{} is not a sum of products", nest.name);
  for_each_access(nest, [&](const Access& access) {
    if (program.buffers[access.buffer].packed) refuse("put this step before 'pack'");
  });
  return std::get<SumBody>(nest.body);
}

// The second nest, with the first's axes in its result and axes of its own for the rest.
Nest with_axes_of(Program& program, const Nest& first, Nest second) {
  std::set<AxisId> own;
  for (const Loop& loop : second.loops) own.insert(loop.axis);
  own.erase(program.item_axis);
  for (const AxisId axis : own) replace_axis(second, axis, add_axis(program, program.extents[axis]));
  const std::vector<AxisId> wanted = axes_of(first.result);
  const std::vector<AxisId> given = axes_of(second.result);
  for (std::size_t i = 0; i < std::min(wanted.size(), given.size()); ++i) {
    if (program.extents[wanted[i]] == program.extents[given[i]]) replace_axis(second, given[i], wanted[i]);
  }
  if (second.result != first.result) refuse("{} and {} write different entries", first.name, second.name);
  return second;
}

void merge(Program& program, const Site& first, const Site& second) {
  const Site::Place from = first.path.back();
  const Site::Place to = second.path.back();
  const std::string name = second.nest().name;
  if (from.list != to.list || from.index >= to.index) {
    refuse("{} does not follow {} in one region", name, first.nest().name);
  }
  SumBody& sum = sum_of(program, first);
  if (sum_of(program, second).type != sum.type)
    refuse("{} and {} compute in different types", first.nest().name, name);
  const Nest added = with_axes_of(program, first.nest(), second.nest());
  const auto& added_sum = std::get<SumBody>(added.body);
  if (!is_literal(added_sum.beta, 1))
    refuse("{} does not add to its result: its beta is not the literal 1", name);
  if (sum.terms.size() + added_sum.terms.size() > most_terms)
    refuse("{} would have more than {} terms", first.nest().name, most_terms);
  if (own_effects(program, to.statement()).reads.contains(added.result.buffer)) {
    refuse("{} reads what {} writes", name, first.nest().name);
  }

  bool sinks = true;
  try {
    require_independent(program, from.statement(), from.iterator() + 1, to.iterator());
  } catch (const Refusal&) {
    require_independent(program, to.statement(), from.iterator() + 1, to.iterator());
    sinks = false;
  }
  sum.terms.insert(sum.terms.end(), added_sum.terms.begin(), added_sum.terms.end());
  for (Loop loop : added.loops) {
    if (!is_reduction(program, added, loop.axis)) continue;
    loop.name = unused_loop_name(first, loop.name);
    first.nest().loops.push_back(loop);
  }
  if (sinks) to.statement() = std::move(from.statement());
  from.list->erase(sinks ? from.iterator() : to.iterator());
}

}  // namespace

void accumulate(Request& request) {
  const std::string name = request.nest().nest().name;
  do {
    const Site second = request.nest();
    merge(request.program, find_nest(request.program, name), second);
  } while (!request.at_end());
}

}  // namespace tensir::lower
