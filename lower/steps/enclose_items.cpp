#include "lower/steps/enclose_items.h"

#include "lower/loops/queries.h"
#include "lower/steps/vectorize_items.h"

namespace tensir::lower {

void enclose_items(ScheduledLoops& loops) {
  Program& program = loops.program;
  int widest = 0;
  for_each_nest(program.body, [&](const Nest& nest) {
    const Buffer& result = program.buffers[nest.result.buffer];
    if (result.spans_items) widest = std::max(widest, ir::size_of(result.scalar));
    if (is_shared_result(program.parameters, result)) widest = 8;
  });
  if (widest > 0 && program.item_axis != none) {
    Buffer idle{"idle lanes", widest == 8 ? ir::ScalarType::i64 : ir::ScalarType::i32};
    idle.varies = idle.spans_items = true;
    program.idle = add_buffer(program, std::move(idle));
  }
  for (Statement& statement : std::exchange(program.around_items, {})) {
    Nest& nest = std::get<Nest>(statement.node);
    add_item_loop(program, nest, loops.vector_bytes);
    const auto place = nest.runs_in == Nest::Blocks::first ? program.body.begin() : program.body.end();
    program.body.insert(place, std::move(statement));
  }
}

}  // namespace tensir::lower
