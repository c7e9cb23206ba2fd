// Fuses nests that add into one result, so that they share a tile of accumulators.
#include "lower/steps/accumulate.h"

#include "lower/steps/kinds.h"

namespace tensir::lower {
namespace {

// More would save next to nothing, and the time to lower a nest grows faster than its terms.
constexpr std::size_t most_terms = 64;

const SumBody& sum_of(const Program& program, const ConstSite& site) {
  const Nest& nest = site.nest();
  site.require_unshared();
  if (!std::holds_alternative<SumBody>(nest.body)) refuse("{} is not a sum of products", nest.name);
  if (has_packed_operand(program, nest)) refuse("put this step before 'pack'");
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
  for (std::size_t i = 0; i < wanted.size(); ++i) replace_axis(second, given[i], wanted[i]);
  return second;
}

void require_addable(const Program& program, const ConstSite& first, const ConstSite& second) {
  const std::string& name = second.nest().name;
  const ir::ScalarType type = sum_of(program, first).type;
  const SumBody& added = sum_of(program, second);
  if (added.type != type) refuse("{} and {} compute in different types", first.nest().name, name);
  if (!have_same_entries(program, first.nest().result, second.nest().result))
    refuse("{} and {} write different entries", first.nest().name, name);
  if (!is_literal(added.beta, 1))
    refuse("{} does not add to its result: its beta is not the literal 1", name);
  if (own_effects(program, second.path.back().statement()).reads.contains(second.nest().result.buffer))
    refuse("{} reads what {} writes", name, first.nest().name);
}

// The sum sinks to the second nest if it can, and else that one rises to it.
void merge(Program& program, const Site& first, const Site& second) {
  const Site::Place from = first.path.back();
  const Site::Place to = second.path.back();
  const Effects effects = effects_of(program, from.statement());
  const bool sinks = std::all_of(from.iterator() + 1, to.iterator(), [&](const Statement& between) {
    return conflict(program, effects, between) == none;
  });
  const Nest added = with_axes_of(program, first.nest(), second.nest());
  std::ranges::copy(std::get<SumBody>(added.body).terms,
                    std::back_inserter(std::get<SumBody>(first.nest().body).terms));
  for (Loop loop : added.loops) {
    if (!is_reduction(program, added, loop.axis)) continue;
    loop.name = first.unused_loop_name(loop.name);
    first.nest().loops.push_back(loop);
  }
  if (sinks) to.statement() = std::move(from.statement());
  (sinks ? from : to).statement() = {none, Band{}};
}

}  // namespace

// Follows the sum through the merges that apply() makes.
void check(const ScheduledLoops& loops, const step::Accumulate& step) {
  const Program& program = loops.program;
  const ConstSite first = find_loop_nest(loops, step.nests.front());
  const Statements& list = *first.path.back().list;
  std::size_t position = first.path.back().index;
  std::set<std::size_t> merged;
  Effects effects = effects_of(program, list[position]);
  std::size_t terms = sum_of(program, first).terms.size();
  for (const std::string& name : std::span(step.nests).subspan(1)) {
    const ConstSite second = find_loop_nest(loops, name);
    const ConstSite::Place to = second.path.back();
    if (to.list != &list || to.index <= position || !merged.insert(to.index).second)
      refuse("{} does not follow {} in one region", name, first.nest().name);
    require_addable(program, first, second);
    terms += sum_of(program, second).terms.size();
    if (terms > most_terms) refuse("{} would have more than {} terms", first.nest().name, most_terms);
    bool sinks = true;
    for (std::size_t i = position + 1; i < to.index && sinks; ++i)
      sinks = merged.contains(i) || conflict(program, effects, list[i]) == none;
    for (std::size_t i = position + 1; i < to.index && !sinks; ++i) {
      if (!merged.contains(i)) require_independent(program, to.statement(), {&list[i], 1});
    }
    if (sinks) position = to.index;
    effects.reads.merge(effects_of(program, to.statement()).reads);
  }
  const Nest& nest = first.nest();
  for (std::size_t i = 0; terms > 1 && i < first_register_loop(program, nest); ++i) {
    if (is_reduction(program, nest, nest.loops[i].axis))
      refuse("{} has several terms, so the sum over {} must stay innermost", nest.name, nest.loops[i].name);
  }
}

void accumulate_leaving_gaps(ScheduledLoops& loops, const step::Accumulate& step) {
  for (const std::string& name : std::span(step.nests).subspan(1)) {
    const Site first = find_nest(loops, step.nests.front());
    merge(loops.program, first, find_nest(loops, name));
  }
}

void apply(ScheduledLoops& loops, const step::Accumulate& step) {
  accumulate_leaving_gaps(loops, step);
  std::erase_if(*find_nest(loops, step.nests.front()).path.back().list,
                [](const Statement& statement) { return statement.id == none; });
}

}  // namespace tensir::lower
