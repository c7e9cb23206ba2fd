// The steps that give a nest a copy of one of its operands, in the type that it computes in.
#include "lower/steps/kinds.h"
#include "lower/steps/parallel_loops.h"
#include "lower/steps/vectorize_items.h"

namespace tensir::lower {
namespace {

template <class AnyNest>
auto& find_operand(const Program& program, AnyNest& nest, const std::string& name) {
  std::vector<std::string> names;
  if (auto* sum = std::get_if<SumBody>(&nest.body)) {
    for (auto& term : sum->terms) {
      for (auto& input : term.inputs) {
        const Buffer& buffer = program.buffers[input.buffer];
        if (buffer.packed) continue;
        if (buffer.name == name) return input;
        names.push_back(buffer.name);
      }
    }
  }
  refuse("{} has no factor '{}' to copy; it has [{}]", nest.name, name, fmt::join(names, ", "));
}

bool varies_by_item(const Program& program, const Access& access) {
  bool varies = program.buffers[access.buffer].varies;
  for (const Coordinate& coordinate : access.coordinates) {
    for (const auto& term : coordinate.scalars) varies = varies || program.buffers[term.first].varies;
  }
  return varies;
}

// A new temporary with an entry for each of the operand's.
Access add_copy_of(Program& program, const Site& site, const Access& operand, const std::string& name) {
  Buffer buffer{fmt::format("{}/{}", site.nest().name, name), std::get<SumBody>(site.nest().body).type};
  while (std::ranges::find(program.buffers, buffer.name, &Buffer::name) != program.buffers.end())
    buffer.name += "'";
  buffer.varies = varies_by_item(program, operand);
  buffer.region = site.region();
  std::vector<Coordinate> coordinates;
  for (const AxisId axis : axes_of(operand)) {
    buffer.extents.push_back(program.extents[axis]);
    coordinates.push_back(along(axis));
  }
  return {add_buffer(program, buffer), coordinates};
}

// Named like the copy, and with the site's names for its loops.
Nest copying_nest(const Program& program, const Site& site, const Access& copy, Access result, SumBody body) {
  std::vector<AxisId> axes = axes_of(copy);
  std::ranges::reverse(axes);
  std::vector<std::string> names;
  const std::vector<Loop*> loops = site.loops();
  for (const AxisId axis : axes) {
    const auto innermost =
        std::find_if(loops.rbegin(), loops.rend(), [&](const Loop* loop) { return loop->axis == axis; });
    names.push_back((*innermost)->name);
  }
  return make_nest(program.buffers[copy.buffer].name, std::move(result), std::move(body), axes, names);
}

// Points the input to a new temporary, and gives the nest that fills it.
Nest copy_factor(ScheduledLoops& scheduled, const Site& site, Access& input) {
  Program& program = scheduled.program;
  const Access copy = add_copy_of(program, site, input, program.buffers[input.buffer].name);
  Nest nest = copying_nest(program, site, copy, copy,
                           copy_of(std::exchange(input, copy), program.buffers[copy.buffer].scalar));
  add_item_loop(program, nest, scheduled.vector_bytes);
  return nest;
}

// Points the result to a new temporary, and gives the nest that folds that into the real one.
Nest copy_result(Program& program, const Site& site) {
  auto& sum = std::get<SumBody>(site.nest().body);
  const Access copy = add_copy_of(program, site, site.nest().result, step::Copy::result);
  SumBody folded = copy_of(copy, sum.type);
  folded.beta = std::exchange(sum.beta, number_of(sum.type, 0));
  return copying_nest(program, site, copy, std::exchange(site.nest().result, copy), std::move(folded));
}

void require_plain_result(const Program& program, const Nest& nest) {
  if (!std::holds_alternative<SumBody>(nest.body)) refuse("{} is no sum of products", nest.name);
  if (program.item_axis != none) refuse("put this step before 'vectorize items'");
  if (program.buffers[nest.result.buffer].packed) refuse("{} is a packed copy itself", nest.name);
  if (program.buffers[nest.result.buffer].pattern) refuse("the result of {} is sparse", nest.name);
  if (has_nest(program, fmt::format("{}/{}", nest.name, step::Copy::result)))
    refuse("the result of {} is copied already", nest.name);
}

// Shares the loops that the copy will be in, and gives the depth in the path at which it will stand.
std::size_t make_room(Site& site, const step::Pack& step, StatementId& next_statement) {
  return step.loop ? share_loops(site, *step.loop, next_statement) + 1 : site.path.size() - 1;
}

// What check_loops() will ask of the nest that copies the input within a loop of its reader.
void require_copy_fits(const ScheduledLoops& loops, const Loop& loop, const Nest& reader,
                       const Access& input) {
  const Program& program = loops.program;
  const std::string name = fmt::format("{}/{}", reader.name, program.buffers[input.buffer].name);
  if (runs_on_threads(program, loop)) require_in_step(program, loop, reader, name, input);
  if (loop.axis != program.item_axis || !varies_by_item(program, input)) return;
  const std::int64_t lanes = std::min<std::int64_t>(
      block_items(program), loops.vector_bytes / ir::size_of(std::get<SumBody>(reader.body).type));
  if (loop.step < block_items(program) && loop.step % lanes != 0)
    refuse("in {}, tiles of {} for {} are not whole vectors of {}", name, loop.step, loop.name, lanes);
}

}  // namespace

void check(const ScheduledLoops& loops, const step::Pack& step) {
  const Program& program = loops.program;
  Statements tree{find_loop_nest(loops, step.nest).root().statement()};
  Site site = find_nest(tree, step.nest);
  StatementId next_statement = program.next_statement;
  const std::size_t depth = make_room(site, step, next_statement);
  const Access& input = find_operand(program, site.nest(), step.operand);
  // A nest's own factors are the result's very entries, or none of them.
  walk(site.path[depth].statement(), [&](const Statement& inner) {
    if (&inner != &site.path.back().statement() && own_effects(program, inner).writes.contains(input.buffer))
      refuse("{} is written inside that loop", step.operand);
  });
  check_loops(program, tree.front());
  for (const Site::Place& outer : std::span(site.path).first(depth)) {
    for (const Loop& loop : std::get<Band>(outer.statement().node).loops)
      require_copy_fits(loops, loop, site.nest(), input);
  }
}

// Of the part that one iteration needs, in the order in which the nest reads it.
void apply(ScheduledLoops& loops, const step::Pack& step) {
  Program& program = loops.program;
  Site site = find_nest(loops, step.nest);
  const std::size_t depth = make_room(site, step, program.next_statement);
  Nest nest = copy_factor(loops, site, find_operand(program, site.nest(), step.operand));
  program.buffers[nest.result.buffer].packed = true;
  site.path[depth].list->insert(site.path[depth].iterator(), make_statement(program, std::move(nest)));
}

void check(const ScheduledLoops& loops, const step::Copy& step) {
  const ConstSite site = find_loop_nest(loops, step.nest);
  site.require_unshared();
  if (step.operand == step::Copy::result) return require_plain_result(loops.program, site.nest());
  const Access& input = find_operand(loops.program, site.nest(), step.operand);
  if (loops.program.buffers[input.buffer].pattern) refuse("{} is sparse", step.operand);
}

// Of all of it, into a temporary like any other.
void apply(ScheduledLoops& loops, const step::Copy& step) {
  Program& program = loops.program;
  const Site site = find_nest(loops, step.nest);
  const bool follows = step.operand == step::Copy::result;
  Nest nest = follows ? copy_result(program, site)
                      : copy_factor(loops, site, find_operand(program, site.nest(), step.operand));
  for (const AxisId axis : axes_of(nest.result))
    replace_axis(nest, axis, add_axis(program, program.extents[axis]));
  site.path.back().list->insert(site.path.back().iterator() + (follows ? 1 : 0),
                                make_statement(program, std::move(nest)));
}

}  // namespace tensir::lower
