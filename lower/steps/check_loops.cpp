#include "lower/steps/check_loops.h"

#include <map>

#include "lower/loops/queries.h"
#include "lower/steps/parallel_loops.h"
#include "lower/steps/refusal.h"

namespace tensir::lower {
namespace {

constexpr std::int64_t most_tile_vectors = 256;

void check_tiles(const Program& program, const Nest& nest, const std::vector<Loop>& loops) {
  std::map<AxisId, const Loop*> innermost;
  std::map<AxisId, std::int64_t> sizes;
  for (const Loop& loop : loops) {
    const std::int64_t extent = program.extents[loop.axis];
    const std::int64_t range = sizes.try_emplace(loop.axis, extent).first->second;
    if (loop.step >= range) continue;
    if (range < extent && range % loop.step != 0) {
      refuse("in {}, tiles of {} for {} do not divide the tiles of {} for {}", nest.name, loop.step,
             loop.name, range, innermost[loop.axis]->name);
    }
    if (loop.axis == nest.vector_axis && loop.step % nest.lanes != 0) {
      refuse("in {}, tiles of {} for {} are not whole vectors of {}", nest.name, loop.step, loop.name,
             nest.lanes);
    }
    innermost[loop.axis] = &loop;
    sizes[loop.axis] = loop.step;
  }
  std::int64_t vectors = 1;
  for (const AxisId axis : nest.tile_order) {
    vectors *= ceil_div(sizes[axis], axis == nest.vector_axis ? nest.lanes : 1);
    if (vectors > most_tile_vectors) {
      refuse("the register tile of {} would have more than {} vectors", nest.name, most_tile_vectors);
    }
  }
}

void check_reductions(const Program& program, const Nest& nest, const std::vector<Loop>& loops) {
  const std::size_t outside = loops.size() - nest.loops.size() + first_register_loop(program, nest);
  for (std::size_t i = 0; i < loops.size(); ++i) {
    if (!is_reduction(program, nest, loops[i].axis)) continue;
    if (loops[i].parallel)
      refuse("{} is summed over in {}, so it cannot be parallel", loops[i].name, nest.name);
    if (i >= outside) continue;
    const auto& sum = std::get<SumBody>(nest.body);
    if (sum.terms.size() > 1) {
      refuse("{} has several terms, so the sum over {} must stay innermost", nest.name, loops[i].name);
    }
    if (ir::size_of(program.buffers[nest.result.buffer].scalar) < ir::size_of(sum.type)) {
      refuse("partial sums over {} would be rounded to the narrower result of {}", loops[i].name, nest.name);
    }
  }
}

void check_within(const Program& program, const Statement& statement, std::vector<Loop> loops) {
  if (const auto* band = std::get_if<Band>(&statement.node)) {
    loops.insert(loops.end(), band->loops.begin(), band->loops.end());
  }
  if (const auto* nest = std::get_if<Nest>(&statement.node)) {
    if (const auto shared = std::ranges::find(loops, nest->clustered, &Loop::axis); shared != loops.end()) {
      refuse("{} clusters {}, so it cannot share that loop", nest->name, shared->name);
    }
    loops.insert(loops.end(), nest->loops.begin(), nest->loops.end());
    check_tiles(program, *nest, loops);
    check_reductions(program, *nest, loops);
  }
  for_each_body(statement, [&](const Statements& body) {
    for (const Statement& inner : body) check_within(program, inner, loops);
  });
  require_independent_iterations(program, statement);
}

}  // namespace

void check_loops(const Program& program, const Statement& tree) { check_within(program, tree, {}); }

}  // namespace tensir::lower
