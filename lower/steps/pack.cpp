// The steps that give a nest a copy of one of its factors, in the type that it computes in.
#include "lower/steps/request.h"
#include "lower/steps/vectorize_items.h"

namespace tensir::lower {
namespace {

Access& find_operand(const Program& program, Nest& nest, const std::string& name) {
  std::vector<std::string> names;
  if (auto* sum = std::get_if<SumBody>(&nest.body)) {
    for (Term& term : sum->terms) {
      for (Access& input : term.inputs) {
        const Buffer& buffer = program.buffers[input.buffer];
        if (buffer.packed) continue;
        if (buffer.name == name) return input;
        names.push_back(buffer.name);
      }
    }
  }
  refuse("{} has no factor '{}' to copy; it has [{}]", nest.name, name, fmt::join(names, ", "));
}

// Points the input to a new temporary, and gives the nest that fills it.
Nest copy_factor(Request& request, const Site& site, Access& input) {
  Program& program = request.program;
  const Buffer source = program.buffers[input.buffer];
  Buffer buffer{fmt::format("{}/{}", site.nest().name, source.name),
                std::get<SumBody>(site.nest().body).type};
  while (std::ranges::find(program.buffers, buffer.name, &Buffer::name) != program.buffers.end())
    buffer.name += "'";
  buffer.varies = source.varies;
  for (const Coordinate& coordinate : input.coordinates) {
    for (const auto& term : coordinate.scalars)
      buffer.varies = buffer.varies || program.buffers[term.first].varies;
  }
  buffer.region = site.region();
  Access copy{static_cast<BufferId>(program.buffers.size()), {}};
  std::vector<AxisId> axes = axes_of(input);
  std::vector<std::string> names;
  const std::vector<Loop*> loops = site.loops();
  for (const AxisId axis : axes) {
    buffer.extents.push_back(program.extents[axis]);
    copy.coordinates.push_back(along(axis));
    const auto innermost =
        std::find_if(loops.rbegin(), loops.rend(), [&](const Loop* loop) { return loop->axis == axis; });
    names.insert(names.begin(), (*innermost)->name);
  }
  std::ranges::reverse(axes);
  add_buffer(program, buffer);
  Nest nest = make_nest(buffer.name, copy, copy_of(input, buffer.scalar), axes, names);
  add_item_loop(program, nest, request.vector_bytes);
  input = copy;
  return nest;
}

}  // namespace

// Of the part that one iteration needs, in the order in which the nest reads it.
void pack(Request& request) {
  Program& program = request.program;
  const std::string reader = request.nest().nest().name;
  const std::string operand = request.word();
  const bool in_loop = request.accept("at");
  const std::size_t band = in_loop ? share_loops(program, reader, request.word()) : 0;
  const Site site = find_nest(program, reader);
  const Site::Place place = in_loop ? site.path[band + 1] : site.path.back();
  Access& input = find_operand(program, site.nest(), operand);
  // A nest's own factors are the result's very entries, or none of them.
  walk(place.statement(), [&](const Statement& inner) {
    if (&inner != &site.path.back().statement() && own_effects(program, inner).writes.contains(input.buffer))
      refuse("{} is written inside that loop", operand);
  });
  Nest nest = copy_factor(request, site, input);
  program.buffers[nest.result.buffer].packed = true;
  place.list->insert(place.iterator(), make_statement(program, std::move(nest)));
}

// Of all of it, into a temporary like any other.
void copy(Request& request) {
  Program& program = request.program;
  const Site site = request.nest();
  site.require_unshared();
  const std::string operand = request.word();
  Access& input = find_operand(program, site.nest(), operand);
  if (program.buffers[input.buffer].pattern) refuse("{} is sparse", operand);
  Nest nest = copy_factor(request, site, input);
  for (const AxisId axis : axes_of(nest.result))
    replace_axis(nest, axis, add_axis(program, program.extents[axis]));
  site.path.back().list->insert(site.path.back().iterator(), make_statement(program, std::move(nest)));
}

}  // namespace tensir::lower
