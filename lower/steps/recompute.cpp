// Gives a consumer a producer of its own, which can be fused into it whatever else needs those values.
#include "lower/steps/kinds.h"

namespace tensir::lower {
namespace {

std::string name_of_twin(const step::Recompute& step) { return step.consumer + "/" + step.producer; }

bool fills_its_result(const Program& program, const Nest& nest) {
  const Buffer& buffer = program.buffers[nest.result.buffer];
  const auto* sum = std::get_if<SumBody>(&nest.body);
  std::int64_t entries = 1;
  for (const AxisId axis : axes_of(nest.result)) entries *= program.extents[axis];
  return buffer.home == Home::temporary && !buffer.pattern && !buffer.packed && !buffer.extents.empty() &&
         entries == entry_count(buffer) && is_static(nest.result) && nest.mask == none && !nest.fold &&
         nest.more_results.empty() && (sum == nullptr || is_literal(sum->beta, 0)) &&
         !reads(nest, nest.result.buffer);
}

}  // namespace

void check(const ScheduledLoops& loops, const step::Recompute& step) {
  const Program& program = loops.program;
  const ConstSite producer = find_loop_nest(loops, step.producer);
  const ConstSite consumer = find_loop_nest(loops, step.consumer);
  producer.require_unshared();
  consumer.require_unshared();
  const BufferId temporary = producer.nest().result.buffer;
  if (!fills_its_result(program, producer.nest()))
    refuse("{} does not fill a whole temporary anew", step.producer);
  if (has_packed_operand(program, producer.nest()))
    refuse("{} uses a packed copy; put this step before 'pack'", step.producer);
  const ConstSite::Place from = producer.path.back();
  const ConstSite::Place to = consumer.path.back();
  if (from.list != to.list || from.index >= to.index)
    refuse("{} does not stand before {}, in the same region", step.producer, step.consumer);
  if (!reads(consumer.nest(), temporary) || writes_to(consumer.nest(), temporary))
    refuse("{} does not only read the result of {}", step.consumer, step.producer);
  Effects needed = own_effects(program, from.statement());
  needed.reads.insert(temporary);
  needed.writes.clear();
  for (const Statement& between : std::span(from.iterator() + 1, to.iterator())) {
    if (const BufferId id = conflict(program, needed, between); id != none)
      refuse("{} changes between {} and {}", program.buffers[id].name, step.producer, step.consumer);
  }
  if (has_nest(program, name_of_twin(step))) refuse("there is a nest {} already", name_of_twin(step));
}

void apply(ScheduledLoops& loops, const step::Recompute& step) {
  Program& program = loops.program;
  Nest twin = find_nest(loops, step.producer).nest();
  const Site consumer = find_nest(loops, step.consumer);
  Buffer buffer = program.buffers[twin.result.buffer];
  buffer.name = twin.name = name_of_twin(step);
  const BufferId shared = std::exchange(twin.result.buffer, add_buffer(program, buffer));
  for_each_input(consumer.nest(), [&](Access& input) {
    if (input.buffer == shared) input.buffer = twin.result.buffer;
  });
  std::set<AxisId> axes;
  for_each_access(twin, [&](const Access& access) {
    for (const AxisId axis : axes_of(access)) axes.insert(axis);
  });
  for (const AxisId axis : axes) replace_axis(twin, axis, add_axis(program, program.extents[axis]));
  consumer.path.back().list->insert(consumer.path.back().iterator(),
                                    make_statement(program, std::move(twin)));
}

}  // namespace tensir::lower
