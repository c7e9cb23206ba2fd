#include "lower/expand/register_tile.h"

namespace tensir::lower {
namespace {

struct Typed {
  Var variable = none;
  ValueType type;
};

Typed expand_operation(Expansion& expansion, Block& block, const MapBody::Operation& operation,
                       ir::ScalarType result, const std::vector<Typed>& values) {
  std::array<Typed, 3> operands{};
  for (std::size_t i = 0; i < operation.operands.size(); ++i) operands.at(i) = values[operation.operands[i]];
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
  Block block;
  for (const TileVector& vector : tile_vectors(expansion, plan)) {
    move_to(expansion, nest, vector);
    std::vector<Typed> values;
    for (const MapBody::Value& value : map.values) {
      values.push_back(std::visit(
          Overloaded{[&](const ir::Number& number) {
                       return Typed{expansion.literal(block, {value.type, nest.lanes}, number),
                                    {value.type, nest.lanes}};
                     },
                     [&](const Access& input) {
                       return Typed{
                           expansion.load(block, input, vector.shape, input.buffer != nest.result.buffer),
                           {expansion.stored_type(input), nest.lanes}};
                     },
                     [&](const MapBody::Operation& operation) {
                       return expand_operation(expansion, block, operation, value.type, values);
                     }},
          value.source));
    }
    expansion.store_result(block, nest, vector.shape, values.back().variable, values.back().type);
  }
  return block;
}

}  // namespace tensir::lower
