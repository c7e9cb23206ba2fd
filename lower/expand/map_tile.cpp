#include "lower/expand/fold_tile.h"
#include "lower/expand/register_tile.h"

namespace tensir::lower {
namespace {

struct Typed {
  Var variable = none;
  ValueType type;
};

// Whether it can raise invalid, divide-by-zero or overflow, which a lane without work must not.
bool may_raise(const MapBody& map, const MapBody::Operation& operation, ir::ScalarType result) {
  using enum ir::ScalarOp;
  const ir::ScalarType from = map.values[operation.operands[0]].type;
  if (!ir::is_float(from) || (operation.op == cast && from == result)) return false;
  return !contains(std::array{neg, abs, fabs, copysign}, operation.op);
}

bool raises_anywhere(const MapBody& map) {
  return std::ranges::any_of(map.values, [&](const MapBody::Value& value) {
    const auto* operation = std::get_if<MapBody::Operation>(&value.source);
    return operation != nullptr && may_raise(map, *operation, value.type);
  });
}

// For each lane itself, or if it has no entry of the result, one that has. Empty if all have.
std::vector<int> lanes_with_work(Expansion& expansion, const Nest& nest, VectorShape shape) {
  const bool is_sparse = expansion.program.buffers[nest.result.buffer].pattern != nullptr;
  std::vector<int> picks(shape.lanes, none);
  for (int lane = 0; lane < shape.count; ++lane) {
    if (!is_sparse || expansion.offset_at(nest.result, shape.axis, lane) != none) picks[lane] = lane;
  }
  const int last = std::ranges::max(picks);
  if (last == none || !contains(picks, none)) return {};
  std::ranges::replace(picks, none, last);
  return picks;
}

Typed expand_input(Expansion& expansion, Block& block, const Nest& nest, const Access& input,
                   VectorShape shape, const std::vector<int>& picks) {
  shape.takes_any_idle_lanes = !picks.empty() || shape.axis == expansion.program.item_axis;
  const ValueType type{expansion.stored_type(input), nest.lanes};
  const Var loaded = expansion.load(block, input, shape, !writes_to(nest, input.buffer));
  if (picks.empty() || !uses(expansion.program, input, shape.axis)) return {loaded, type};
  const Var repeated = expansion.fresh();
  block.push_back({Shuffle{repeated, type, loaded, loaded, picks}});
  return {repeated, type};
}

Typed expand_operation(Expansion& expansion, Block& block, const MapBody& map, VectorShape shape,
                       const std::vector<Typed>& values) {
  const ir::ScalarType result = map.values[values.size()].type;
  const auto& operation = std::get<MapBody::Operation>(map.values[values.size()].source);
  std::array<Typed, 3> operands{};
  for (std::size_t i = 0; i < operation.operands.size(); ++i) {
    Typed& operand = operands.at(i) = values[operation.operands[i]];
    if (!may_raise(map, operation, result)) continue;
    const int in_domain = operation.op == ir::ScalarOp::atanh ? 0 : 1;
    operand.variable = expansion.masked(block, operand.variable, operand.type, shape, in_domain);
  }
  const auto resize_truth = [&](Typed& truth, ir::ScalarType like) {
    truth.variable = expansion.convert(block, truth.variable, truth.type, truth_for(like));
  };
  ValueType type{result, operands[0].type.lanes};
  if (operation.op == ir::ScalarOp::select) {
    type = operands[1].type;
    resize_truth(operands[0], type.scalar);
    if (result == ir::ScalarType::truth) resize_truth(operands[2], type.scalar);
  } else if (result == ir::ScalarType::truth) {
    type.scalar = truth_for(operands[0].type.scalar);
    const bool joins = operation.op == ir::ScalarOp::logical_and || operation.op == ir::ScalarOp::logical_or;
    if (joins) resize_truth(operands[1], type.scalar);
  }
  return {expansion.compute(block, operation.op, type, operands[0].variable, operands[1].variable,
                            operands[2].variable),
          type};
}

// The formula's values for one vector of the tile.
class FormulaExpander {
 public:
  FormulaExpander(Expansion& expansion, const Nest& nest, VectorShape shape, std::vector<int> picks)
      : x_(expansion),
        nest_(nest),
        map_(std::get<MapBody>(nest.body)),
        shape_(shape),
        picks_(std::move(picks)) {}

  void add_values(Block& block, std::size_t end) {
    while (values.size() < end) {
      if (next_loop_ < map_.loops.size() && map_.loops[next_loop_].first == std::ssize(values)) {
        add_loop(block, map_.loops[next_loop_++]);
      } else {
        add_value(block);
      }
    }
  }

  std::vector<Typed> values;

 private:
  void add_value(Block& block) {
    const MapBody::Value& value = map_.values[values.size()];
    const ValueType type{value.type, nest_.lanes};
    values.push_back(std::visit(
        Overloaded{
            [&](const ir::Number& number) {
              return Typed{x_.literal(block, type, number), type};
            },
            [&](const Access& input) { return expand_input(x_, block, nest_, input, shape_, picks_); },
            [&](const MapBody::Operation&) { return expand_operation(x_, block, map_, shape_, values); }},
        value.source));
  }

  static void assign(Block& block, const Typed& variable, Var value) {
    block.push_back(
        {Accumulate{.sum = variable.variable, .type = variable.type, .a = value, .replaces = true}});
  }

  // A lane that is done runs its last pass again, so it keeps its results and raises nothing new.
  void add_loop(Block& block, const MapBody::Passes& passes) {
    using enum ir::ScalarOp;
    std::vector<Typed> results;
    for (std::size_t n = 0; n < passes.next.size(); ++n) {
      add_value(block);
      results.push_back(
          {x_.compute(block, cast, values.back().type, values.back().variable), values.back().type});
    }
    Typed goes_on{none, {truth_for(results[0].type.scalar), nest_.lanes}};
    if (passes.until != none)
      goes_on.variable =
          x_.compute(block, cast, goes_on.type, x_.literal(block, goes_on.type, std::int64_t{-1}));
    For loop{.counter = x_.fresh(), .end = passes.passes, .condition = goes_on.variable};
    add_values(loop.body, passes.end);
    for (std::size_t n = 0; n < results.size(); ++n)
      assign(loop.body, results[n], values[passes.next[n]].variable);
    Var is_done = none;
    if (passes.until != none) {
      const Typed until = values[passes.until];
      is_done = x_.masked(loop.body, x_.convert(loop.body, until.variable, until.type, goes_on.type.scalar),
                          goes_on.type, shape_, -1);
      assign(loop.body, goes_on, x_.compute(loop.body, logical_not, goes_on.type, is_done));
    }
    for (std::size_t n = 0; n < results.size(); ++n) {
      Typed& carried = values[passes.first + n];
      Var next = results[n].variable;
      if (is_done != none) {
        const Var stays = x_.convert(loop.body, is_done, goes_on.type, truth_for(carried.type.scalar));
        next = x_.compute(loop.body, select, carried.type, stays, carried.variable, next);
      }
      assign(loop.body, carried, next);
      carried = results[n];
    }
    block.push_back({std::move(loop)});
  }

  Expansion& x_;
  const Nest& nest_;
  const MapBody& map_;
  VectorShape shape_;
  std::vector<int> picks_;
  std::size_t next_loop_ = 0;
};

}  // namespace

Block expand_tile(Expansion& expansion, const NestPlan& plan, const MapBody& map) {
  const Nest& nest = plan.nest;
  if (access_by_lane(expansion.program, nest) != nullptr) return expand_lane_by_lane(expansion, plan);
  if (nest.fold) return expand_fold(expansion, plan);
  // A lane without work must not keep a loop going either.
  const bool needs_real_lanes = raises_anywhere(map) || !map.loops.empty();
  Block block;
  for (const TileVector& vector : tile_vectors(expansion, plan)) {
    move_to(expansion, nest, vector);
    FormulaExpander formula(
        expansion, nest, vector.shape,
        needs_real_lanes ? lanes_with_work(expansion, nest, vector.shape) : std::vector<int>{});
    formula.add_values(block, map.values.size());
    expansion.store_result(block, nest, vector.shape, formula.values.back().variable,
                           formula.values.back().type);
    for (std::size_t n = 0; n < nest.more_results.size(); ++n) {
      const Typed& value = formula.values[map.more_values[n]];
      expansion.store_result(block, nest, nest.more_results[n], vector.shape, value.variable, value.type);
    }
  }
  return block;
}

}  // namespace tensir::lower
