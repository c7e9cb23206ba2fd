#include "lower/expand/expand.h"

#include "lower/expand/allocate_registers.h"
#include "lower/expand/expand_call.h"
#include "lower/expand/join_tiles.h"
#include "lower/expand/register_tile.h"
#include "lower/expand/transfer.h"

namespace tensir::lower {
namespace {

// The buffers in which the body of a masked branch leaves zeros, or what an active lane has, in all idle
// lanes.
std::set<BufferId> harmless_in_idle_lanes(const Statements& body) {
  std::set<BufferId> harmless;
  std::set<BufferId> others;
  for_each_statement(body, [&](const Statement& statement) {
    if (const auto* nest = std::get_if<Nest>(&statement.node)) {
      const bool sums_zeros = nest->mask == none && std::holds_alternative<SumBody>(nest->body);
      for_each_result(*nest,
                      [&](const Access& result) { (sums_zeros ? harmless : others).insert(result.buffer); });
    } else if (const auto* transfer = std::get_if<Transfer>(&statement.node)) {
      const bool gathers = transfer->direction == Transfer::Direction::in;
      (gathers ? harmless : others).insert((gathers ? transfer->copy : transfer->home).buffer);
    }
  });
  for (const BufferId id : others) harmless.erase(id);
  return harmless;
}

class Expander {
 public:
  explicit Expander(Expansion& expansion) : x_(expansion) {}

  Block expand(const Statement& statement) {
    const Var first_free = x_.next_variable;
    Block block = std::visit([&](const auto& node) { return expand(node, statement.id); }, statement.node);
    x_.next_variable = first_free;
    return block;
  }

  Block expand(const Statements& statements) {
    Block block;
    for (const Statement& statement : statements) append(block, expand(statement));
    return block;
  }

 private:
  const NestPlan& plan_of(const Nest& nest, StatementId id) {
    return plans_.try_emplace(id, x_, nest, id).first->second;
  }

  static Block single(Op op) {
    Block block;
    block.push_back(std::move(op));
    return block;
  }

  Block expand(const Nest& nest, StatementId id) {
    const NestZeros& zeros = x_.zeros.nests.at(id);
    if (zeros.demand.is_empty()) return {};
    Section section{
        .name = nest.name,
        .once = x_.program.buffers[nest.result.buffer].is_invariant || nest.runs_in != Nest::Blocks::all,
        .is_last = nest.runs_in == Nest::Blocks::last};
    if (section.once && x_.is_in_middle) return {};
    x_.load_indices(section.body, nest);
    Block loops = nest.call ? expand_call(x_, nest, zeros) : expand_loops(plan_of(nest, id), 0);
    if (loops.empty()) return {};
    append(section.body, std::move(loops));
    return single({std::move(section)});
  }

  Block expand_loops(const NestPlan& plan, std::size_t depth) {
    const Nest& nest = plan.nest;
    if (depth < first_register_loop(x_.program, nest)) {
      const Loop& loop = nest.loops[depth];
      return expand_loop(x_, loop, plan.changes.at(loop.axis), [&] { return expand_loops(plan, depth + 1); });
    }
    Block tile = std::visit([&](const auto& body) { return expand_tile(x_, plan, body); }, nest.body);
    for (const AxisId axis : nest.tile_order) x_.enter(axis, x_.ranges[axis]);
    return nest.factored_sums > 0 && !joining_ ? allocate_registers(x_, std::move(tile)) : tile;
  }

  Block expand(const Band& band, StatementId /*id*/, std::size_t depth = 0) {
    if (band.loops.empty()) {
      ++x_.parallel_loops;
      For one_task{x_.fresh(), 0, 1, expand(band.body), 1, true};
      --x_.parallel_loops;
      return single({std::move(one_task)});
    }
    if (const std::string name = joining_ || depth > 0 ? "" : joined_name(x_, band); !name.empty()) {
      joining_ = true;
      Block loops = expand(band, none);
      joining_ = false;
      return loops.empty() ? Block{} : single({Section{name, std::move(loops)}});
    }
    if (depth == band.loops.size())
      return joining_ && band.body.size() > 1 ? join(band.body) : expand(band.body);
    const Loop& loop = band.loops[depth];
    const std::set<BufferId> written_further_out = x_.written_in_hoisting_loop;
    Changes changes;
    for_each_statement(band.body, [&](const Statement& statement) {
      const auto* nest = std::get_if<Nest>(&statement.node);
      if (nest == nullptr) return;
      if (loop.hoists) x_.written_in_hoisting_loop.merge(own_effects(x_.program, statement).writes);
      changes.add(x_, *nest, plan_of(*nest, statement.id).zeros, loop.axis);
      changes.after_first = changes.after_first || is_reduction(x_.program, *nest, loop.axis);
    });
    Block loops = expand_loop(x_, loop, changes, [&] { return expand(band, none, depth + 1); });
    x_.written_in_hoisting_loop = written_further_out;
    return loops;
  }

  Block join(const Statements& nests) {
    TileJoiner joiner(x_, nests);
    bool is_factored = false;
    for (const Statement& statement : nests) {
      const Nest& nest = std::get<Nest>(statement.node);
      joiner.add(nest, expand(nest, statement.id));
      is_factored = is_factored || nest.factored_sums > 0;
    }
    return is_factored ? allocate_registers(x_, joiner.finish()) : joiner.finish();
  }

  Block expand(const Repeat& repeat, StatementId /*id*/) {
    For loop{x_.fresh(), repeat.begin, repeat.end};
    x_.store(loop.body, {repeat.counter, {}}, {}, loop.counter, {ir::ScalarType::i64, 1});
    Block body = expand(repeat.body);
    if (body.empty()) return {};
    append(loop.body, std::move(body));
    return single({std::move(loop)});
  }

  Var any_lane(Block& block, BufferId mask) {
    const ValueType type{x_.program.buffers[mask].scalar, 1};
    Var any = none;
    for (std::int64_t lane = block_items(x_.program); lane-- > 0;) {
      x_.point[x_.program.item_axis] = lane;
      const Var set = x_.load(block, {mask, {}}, {});
      any = any == none ? set : x_.compute(block, ir::ScalarOp::logical_or, type, any, set);
    }
    return any;
  }

  Block expand(const Branch& branch, StatementId /*id*/) {
    Block block;
    const bool masks = x_.program.item_axis != none && x_.program.buffers[branch.condition].varies;
    const Var condition =
        masks ? any_lane(block, branch.condition) : x_.load(block, {branch.condition, {}}, {});
    const Expansion::MaskedBranch outer = x_.branch;
    if (masks) x_.branch = {branch.condition, harmless_in_idle_lanes(branch.then_body)};
    block.push_back({If{condition, expand(branch.then_body), expand(branch.else_body)}});
    x_.branch = outer;
    return block;
  }

  Block expand(const Transfer& transfer, StatementId id) {
    return expand_transfer(x_, transfer, x_.zeros.moved.at(id));
  }

  Expansion& x_;
  std::map<StatementId, NestPlan> plans_;
  bool joining_ = false;
};

// Running a whole interleaved block at a time lets prefetches follow its cache lines.
std::int64_t items_of_body(const Program& program) {
  constexpr std::int64_t most = 32;
  if (!has_items(program)) return 0;
  return program.interleave != 0 && program.interleave <= most ? program.interleave : block_items(program);
}

// A lane without an item repeats the nearest item. In a later pass than that item's, it would see a mix of
// its values from before and after, and could compute an index, or raise an exception, that the item never
// does.
Block unless_outside_range(Expansion& x, Block body) {
  Block block;
  const Var first = x.value_of(block, x.current_item());
  const Var last = x.value_of(block, {block_items(x.program) - 1, {{first, 1}}});
  block.push_back({If{x.meets_range(block, first, last), std::move(body), {}}});
  return block;
}

// The first two blocks of a call fill Program::idle, and the last one. Those between are as full as the
// second.
Block mark_idle_lanes(Expansion& x, std::int64_t items_of_body) {
  using enum ir::ScalarOp;
  Block block;
  const Var is_early =
      x.compute(block, cmp_le, {}, x.value_of(block, {-items_of_body, {{given::item, 1}}}), given::lowest);
  const Var is_last =
      x.compute(block, cmp_gt, {}, x.value_of(block, {items_of_body, {{given::item, 1}}}), given::highest);
  const Var may_be_partial = x.compute(block, logical_or, {}, is_early, is_last);
  For lanes{x.fresh(), 0, block_items(x.program)};
  Index item = x.current_item();
  item.terms.emplace_back(lanes.counter, 1);
  const Var number = x.value_of(lanes.body, item);
  const Var is_idle = x.compute(lanes.body, logical_not, {}, x.meets_range(lanes.body, number, number));
  x.counted.push_back({x.program.item_axis, 1, lanes.counter});
  x.store(lanes.body, {x.program.idle, {}}, {}, is_idle, {});
  x.counted.pop_back();
  block.push_back({If{may_be_partial, {{std::move(lanes)}}, {}}});
  return block;
}

}  // namespace

Block expand_statement(Expansion& expansion, const Statement& statement) {
  return Expander(expansion).expand(statement);
}

Kernel expand(const Program& program, const Zeros& zeros, const Memory& memory, int vector_bytes,
              int vector_registers, PartOfCall part) {
  Kernel kernel{
      program.name, program.parameters, items_of_body(program), {}, memory.workspace_bytes, memory.pools, {}};
  kernel.own_bytes = memory.own_bytes;
  std::set<int> in_place;
  bool follows_data = false;
  bool writes_elsewhere = false;
  for_each_access_in(program.body, [&](const Access& access) {
    const Buffer& buffer = program.buffers[access.buffer];
    if (is_in_place(program, buffer)) in_place.insert(buffer.argument);
    writes_elsewhere = writes_elsewhere || (buffer.home == Home::argument && !is_in_place(program, buffer) &&
                                            program.parameters[buffer.argument].written);
    follows_data =
        follows_data || buffer.item != none || buffer.scalar == ir::ScalarType::truth || !is_static(access);
  });

  Expansion expansion(program, zeros, memory, vector_bytes, vector_registers);
  expansion.is_in_middle = part == PartOfCall::middle;
  For passes{expansion.fresh(), 0, kernel.block_items / block_items(program)};
  expansion.point_to_items(passes.body, passes.end > 1 ? passes.counter : none);
  if (program.idle != none && !expansion.is_in_middle)
    append(passes.body, mark_idle_lanes(expansion, kernel.block_items));
  Block ending;
  Expander expander(expansion);
  for (const Statement& statement : program.body) {
    const auto* nest = std::get_if<Nest>(&statement.node);
    const Nest::Blocks blocks = nest != nullptr ? nest->runs_in : Nest::Blocks::all;
    append(blocks == Nest::Blocks::all     ? passes.body
           : blocks == Nest::Blocks::first ? kernel.body
                                           : ending,
           expander.expand(statement));
  }
  if (passes.end > 1) {
    if (!expansion.is_in_middle && (follows_data || writes_elsewhere))
      passes.body = unless_outside_range(expansion, std::move(passes.body));
    kernel.body.push_back({std::move(passes)});
  } else {
    append(kernel.body, std::move(passes.body));
  }
  append(kernel.body, std::move(ending));
  kernel.workspace_bytes += expansion.spilled_bytes;
  for (const int position : in_place) {
    const auto* group = std::get_if<ir::GroupType>(&program.parameters[position].type);
    kernel.in_place.push_back({position, kernel.workspace_bytes});
    const std::int64_t width = std::max(group->parameter, kernel.block_items);
    kernel.workspace_bytes +=
        round_up(ir::span(group->item) * width * ir::size_of(group->item.scalar), cache_line);
  }
  return kernel;
}

}  // namespace tensir::lower
