#include <span>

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

// The formula's values for some vectors of the tile, which share its loops.
class FormulaExpander {
 public:
  FormulaExpander(Expansion& expansion, const Nest& nest, std::span<const TileVector> vectors)
      : x_(expansion), nest_(nest), map_(std::get<MapBody>(nest.body)) {
    // A lane without work must not keep a loop going either.
    const bool needs_real_lanes = raises_anywhere(map_) || !map_.loops.empty();
    for (const TileVector& vector : vectors) {
      move_to(x_, nest, vector);
      strands_.push_back(
          {&vector, needs_real_lanes ? lanes_with_work(x_, nest, vector.shape) : std::vector<int>{}});
    }
  }

  void expand(Block& block) {
    add_values(block, map_.values.size());
    for (const Strand& strand : strands_) {
      const VectorShape shape = enter(strand);
      x_.store_result(block, nest_, shape, strand.values.back().variable, strand.values.back().type);
      for (std::size_t n = 0; n < nest_.more_results.size(); ++n) {
        const Typed& value = strand.values[map_.more_values[n]];
        x_.store_result(block, nest_, nest_.more_results[n], shape, value.variable, value.type);
      }
    }
  }

 private:
  // One vector's.
  struct Strand {
    const TileVector* vector = nullptr;
    std::vector<int> picks;
    std::vector<Typed> values{};
  };

  VectorShape enter(const Strand& strand) {
    if (strands_.size() > 1) move_to(x_, nest_, *strand.vector);
    return strand.vector->shape;
  }

  void add_values(Block& block, std::size_t end) {
    const std::vector<Typed>& done = strands_[0].values;
    while (done.size() < end) {
      if (next_loop_ < map_.loops.size() && map_.loops[next_loop_].first == std::ssize(done)) {
        add_loop(block, map_.loops[next_loop_++]);
      } else {
        for (Strand& strand : strands_) add_value(block, strand);
      }
    }
  }

  void add_value(Block& block, Strand& strand) {
    const MapBody::Value& value = map_.values[strand.values.size()];
    const ValueType type{value.type, nest_.lanes};
    const VectorShape shape = enter(strand);
    strand.values.push_back(std::visit(
        Overloaded{
            [&](const ir::Number& number) {
              return Typed{x_.literal(block, type, number), type};
            },
            [&](const Access& input) { return expand_input(x_, block, nest_, input, shape, strand.picks); },
            [&](const MapBody::Operation&) {
              return expand_operation(x_, block, map_, shape, strand.values);
            }},
        value.source));
  }

  static void assign(Block& block, const Typed& variable, Var value) {
    block.push_back(
        {Accumulate{.sum = variable.variable, .type = variable.type, .a = value, .replaces = true}});
  }

  void add_loop(Block& block, const MapBody::Passes& passes) {
    using enum ir::ScalarOp;
    std::vector<std::vector<Typed>> results;
    for (Strand& strand : strands_) {
      results.emplace_back();
      for (std::size_t n = 0; n < passes.next.size(); ++n) {
        add_value(block, strand);
        const Typed& start = strand.values.back();
        results.back().push_back({x_.compute(block, cast, start.type, start.variable), start.type});
      }
    }
    Typed goes_on{none, {truth_for(results[0][0].type.scalar), nest_.lanes}};
    if (passes.until != none)
      goes_on.variable =
          x_.compute(block, cast, goes_on.type, x_.literal(block, goes_on.type, std::int64_t{-1}));
    For loop{.counter = x_.fresh(), .end = passes.passes, .condition = goes_on.variable};
    add_values(loop.body, passes.end);
    Var all_are_done = none;
    for (std::size_t n = 0; n < strands_.size(); ++n) {
      const Var is_done = end_pass(loop.body, passes, strands_[n], results[n], goes_on.type);
      all_are_done = all_are_done == none
                         ? is_done
                         : x_.compute(loop.body, logical_and, goes_on.type, all_are_done, is_done);
    }
    if (passes.until != none)
      assign(loop.body, goes_on, x_.compute(loop.body, logical_not, goes_on.type, all_are_done));
    block.push_back({std::move(loop)});
  }

  // Gives the lanes that are done, or `none`. They run their last pass again, so they keep their results and
  // raise nothing new.
  Var end_pass(Block& body, const MapBody::Passes& passes, Strand& strand, const std::vector<Typed>& results,
               ValueType truth) {
    const VectorShape shape = enter(strand);
    for (std::size_t n = 0; n < results.size(); ++n)
      assign(body, results[n], strand.values[passes.next[n]].variable);
    Var is_done = none;
    if (passes.until != none) {
      const Typed until = strand.values[passes.until];
      // A copy, since the condition may be a value that is carried.
      is_done = x_.compute(
          body, ir::ScalarOp::cast, truth,
          x_.masked(body, x_.convert(body, until.variable, until.type, truth.scalar), truth, shape, -1));
    }
    for (std::size_t n = 0; n < results.size(); ++n) {
      Typed& carried = strand.values[passes.first + n];
      Var next = results[n].variable;
      if (is_done != none) {
        const Var stays = x_.convert(body, is_done, truth, truth_for(carried.type.scalar));
        next = x_.compute(body, ir::ScalarOp::select, carried.type, stays, carried.variable, next);
      }
      assign(body, carried, next);
      carried = results[n];
    }
    return is_done;
  }

  Expansion& x_;
  const Nest& nest_;
  const MapBody& map_;
  std::vector<Strand> strands_;
  std::size_t next_loop_ = 0;
};

}  // namespace

Block expand_tile(Expansion& expansion, const NestPlan& plan, const MapBody& map) {
  const Nest& nest = plan.nest;
  if (access_by_lane(expansion.program, nest) != nullptr) return expand_lane_by_lane(expansion, plan);
  if (nest.fold) return expand_fold(expansion, plan);
  // Each pass of a loop waits for the last, so the core needs other vectors' work meanwhile.
  const std::size_t together = map.loops.empty() ? 1 : 8;
  const std::vector<TileVector> vectors = tile_vectors(expansion, plan);
  Block block;
  for (std::size_t n = 0; n < vectors.size(); n += together)
    FormulaExpander(expansion, nest, std::span(vectors).subspan(n, std::min(together, vectors.size() - n)))
        .expand(block);
  return block;
}

}  // namespace tensir::lower
