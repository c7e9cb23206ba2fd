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
  const Var loaded = expansion.load(block, input, shape, input.buffer != nest.result.buffer);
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

}  // namespace

Block expand_tile(Expansion& expansion, const NestPlan& plan, const MapBody& map) {
  const Nest& nest = plan.nest;
  const bool raises = raises_anywhere(map);
  Block block;
  for (const TileVector& vector : tile_vectors(expansion, plan)) {
    move_to(expansion, nest, vector);
    const std::vector<int> picks =
        raises ? lanes_with_work(expansion, nest, vector.shape) : std::vector<int>{};
    std::vector<Typed> values;
    for (const MapBody::Value& value : map.values) {
      values.push_back(
          std::visit(Overloaded{[&](const ir::Number& number) {
                                  return Typed{expansion.literal(block, {value.type, nest.lanes}, number),
                                               {value.type, nest.lanes}};
                                },
                                [&](const Access& input) {
                                  return expand_input(expansion, block, nest, input, vector.shape, picks);
                                },
                                [&](const MapBody::Operation&) {
                                  return expand_operation(expansion, block, map, vector.shape, values);
                                }},
                     value.source));
    }
    expansion.store_result(block, nest, vector.shape, values.back().variable, values.back().type);
  }
  return block;
}

}  // namespace tensir::lower
