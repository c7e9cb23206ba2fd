// Copies the part of an operand that one iteration needs, in the order in which the nest reads it.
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
  refuse("{} has no factor '{}' to pack; it has [{}]", nest.name, name, fmt::join(names, ", "));
}

}  // namespace

void pack(Request& request) {
  Program& program = request.program;
  const std::string reader = request.nest().nest().name;
  const std::string operand = request.word();
  const bool in_loop = request.accept("at");
  const std::size_t band = in_loop ? share_loops(program, reader, request.word()) : 0;
  const Site site = find_nest(program, reader);
  const Site::Place place = in_loop ? site.path[band + 1] : site.path.back();
  Access& input = find_operand(program, site.nest(), operand);
  const Buffer source = program.buffers[input.buffer];
  if (in_loop && effects_of(program, place.statement()).writes.contains(input.buffer)) {
    refuse("{} is written inside that loop", operand);
  }

  Buffer buffer{fmt::format("{}/{}", reader, operand), source.scalar};
  while (std::ranges::find(program.buffers, buffer.name, &Buffer::name) != program.buffers.end())
    buffer.name += "'";
  buffer.varies = source.varies;
  buffer.packed = true;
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
  Nest nest = make_nest(buffer.name, copy, copy_of(input, source.scalar), axes, names);
  add_item_loop(program, nest, request.vector_bytes);
  input = copy;
  place.list->insert(place.iterator(), make_statement(program, std::move(nest)));
}

}  // namespace tensir::lower
