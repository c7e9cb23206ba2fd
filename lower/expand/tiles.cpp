#include "lower/expand/tiles.h"

#include "lower/expand/lookahead.h"
#include "lower/expand/roll.h"

namespace tensir::lower {
namespace {

// One loop that picks each tile's code by its counter, so that threads share the partial tiles too. `runs`
// come from expand_tiles(), whose first variable is this loop's counter.
For one_parallel_loop(std::vector<Block> runs, For all, const std::string& name) {
  const Var own = all.counter + 1;
  const Var bound = all.counter + 2;
  const Var is_within = all.counter + 3;
  Block* rest = &all.body;
  for (Block& run : runs) {
    const bool is_last = &run == &runs.back();
    Block body;
    auto* counted = std::get_if<For>(&run[0].node);
    if (counted != nullptr && counted->counter == own) {
      body.push_back({constant_of(bound, {}, {all.end})});
      body.push_back({Compute{own, {}, ir::ScalarOp::sub, {all.counter, bound, none}}});
      all.end += counted->end;
      run = Block(std::move(counted->body));
    } else {
      ++all.end;
    }
    // Addresses are shared within a section, but not across a branch.
    bool has_section = false;
    for_each_op(run, [&](const Op& op) {
      const auto* section = std::get_if<Section>(&op.node);
      has_section = has_section || (section != nullptr && !section->body.empty());
    });
    if (has_section) {
      append(body, std::move(run));
    } else {
      body.push_back({Section{name, std::move(run)}});
    }
    if (is_last) {
      append(*rest, std::move(body));
      break;
    }
    rest->push_back({constant_of(bound, {}, {all.end})});
    rest->push_back({Compute{is_within, {}, ir::ScalarOp::cmp_lt, {all.counter, bound, none}}});
    rest->push_back({If{is_within, std::move(body), {}}});
    rest = &std::get<If>(rest->back().node).else_body;
  }
  return all;
}

}  // namespace

void Changes::add(const Expansion& expansion, const Nest& nest, const NestZeros& zeros, AxisId axis) {
  const Program& program = expansion.program;
  const auto add_mask = [&](const Mask& mask) {
    for (const std::int64_t index : mask.changes(axis)) indices_.insert(index);
  };
  add_mask(zeros.demand);
  add_mask(zeros.old);
  for (const std::vector<Mask>& inputs : zeros.inputs) std::ranges::for_each(inputs, add_mask);
  everywhere = everywhere || axis == nest.clustered;
  if (const auto* sum = std::get_if<SumBody>(&nest.body)) {
    for (const Term& term : sum->terms) {
      for (const Access& input : term.inputs) {
        everywhere = everywhere || (uses(program, input, axis) && is_inlined(program, term, input));
      }
    }
  }
  for_each_access(nest, [&](const Access& access) {
    if (!uses(program, access, axis)) return;
    const Buffer& buffer = program.buffers[access.buffer];
    const Placement& placement = expansion.memory.buffers[access.buffer];
    if (axis == program.item_axis) {
      if (placement.items.count < block_items(program)) periods_.insert(placement.items.count);
    } else if (buffer.pattern) {
      everywhere = true;
    } else {
      for (std::size_t mode = 0; mode < access.coordinates.size(); ++mode) {
        if (access.coordinates[mode] != along(axis)) continue;
        for (const Level& level : placement.modes[mode]) {
          periods_.insert(level.divisor);
          if (level.count < buffer.extents[mode]) periods_.insert(level.divisor * level.count);
        }
      }
    }
  });
}

std::int64_t Changes::run(std::int64_t begin, std::int64_t end, std::int64_t step) const {
  if (everywhere || (after_first && begin == 0)) return 1;
  if (const auto next = indices_.upper_bound(begin); next != indices_.end()) end = std::min(end, *next);
  for (const std::int64_t period : periods_) {
    if (step % period != 0) end = std::min(end, round_up(begin + 1, period));
  }
  return (end - begin) / step;
}

For empty_loop(const Expansion& expansion, const Loop& loop) {
  return {expansion.next_variable, 0, 0, {}, loop.unroll, loop.parallel, loop.hoists};
}

std::vector<Block> expand_tiles(Expansion& expansion, const Loop& loop, const Changes& changes,
                                std::int64_t from, const std::function<Block()>& body) {
  const Expansion::Range range = expansion.ranges[loop.axis];
  const Var first_free = expansion.next_variable;
  std::vector<Block> tiles;
  for (std::int64_t begin = range.begin; begin < range.end;) {
    const std::int64_t run = changes.run(begin, range.end, loop.step);
    const std::int64_t count = run >= from && loop.unroll != 0 ? run : 1;
    expansion.next_variable = first_free + 2;
    expansion.enter(loop.axis, {begin, std::min(begin + loop.step, range.end)});
    if (count > 1) expansion.counted.push_back({loop.axis, loop.step, first_free + 1});
    Block tile = body();
    if (count > 1) expansion.counted.pop_back();
    begin += count * loop.step;
    if (tile.empty()) continue;
    if (count > 1 || loop.structural) {
      For counted{first_free + 1, 0,          count, std::move(tile), std::max<std::int64_t>(loop.unroll, 1),
                  loop.parallel,  loop.hoists};
      if (loop.lookahead > 0) add_lookahead(counted, loop.lookahead);
      tile = {};
      tile.push_back({std::move(counted)});
    }
    tiles.push_back(std::move(tile));
  }
  expansion.enter(loop.axis, range);
  expansion.next_variable = first_free;
  return tiles;
}

Block expand_loop(Expansion& expansion, const Loop& loop, const Changes& changes,
                  const std::function<Block()>& body) {
  expansion.parallel_loops += loop.parallel ? 1 : 0;
  std::vector<Block> tiles = expand_tiles(expansion, loop, changes, 2, body);
  expansion.parallel_loops -= loop.parallel ? 1 : 0;
  constexpr std::size_t most_runs = 3;
  if (loop.parallel && loop.unroll != 0 && tiles.size() > 1 && tiles.size() <= most_runs)
    return {{one_parallel_loop(std::move(tiles), empty_loop(expansion, loop), loop.name)}};
  return roll(std::move(tiles), empty_loop(expansion, loop), loop.unroll == 0 ? INT64_MAX : 2);
}

}  // namespace tensir::lower
