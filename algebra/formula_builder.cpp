#include "algebra/formula_builder.h"

namespace tensir::algebra {

int FormulaBuilder::append(Formula<InputId>::Value value) {
  formula_.values.push_back(std::move(value));
  return static_cast<int>(formula_.values.size()) - 1;
}

int FormulaBuilder::copy_of(int value) {
  return append({type_of(value), Formula<InputId>::Operation{ir::ScalarOp::cast, {value}}});
}

int FormulaBuilder::read(Access entry) {
  const auto input = static_cast<InputId>(operation.inputs.size());
  return append({program_.buffers[operation.inputs.emplace_back(std::move(entry)).buffer].scalar, input});
}

int FormulaBuilder::value_of(const ir::Operand& operand, ir::ScalarType type) {
  if (const auto* literal = std::get_if<ir::Literal>(&operand.source))
    return append({type, ir::literal_as(*literal, type)});
  const auto found = known.find(std::get<ir::ValueId>(operand.source));
  return found != known.end() ? found->second : read(outer_(operand));
}

void FormulaBuilder::add(const ir::Scalar& scalar) {
  Formula<InputId>::Operation computed{scalar.op, {}};
  for (const ir::Operand& operand : scalar.operands)
    computed.operands.push_back(value_of(operand, scalar.type));
  known[scalar.result] =
      append({ir::scalar_of(ir::value_of(function_, scalar.result).type), std::move(computed)});
}

void FormulaBuilder::add(const ir::Repeat& repeat) {
  std::vector<int> carried;
  for (const ir::Operand& start : repeat.starts)
    carried.push_back(
        value_of(start, ir::scalar_of(ir::value_of(function_, repeat.results[carried.size()]).type)));
  for (std::size_t n = 0; n < carried.size(); ++n)
    known[repeat.results[n]] = known[repeat.body.parameters[n]] = carried[n] = copy_of(carried[n]);
  if (repeat.passes == 0) return;
  const std::size_t position = formula_.loops.size();
  formula_.loops.emplace_back();
  Formula<InputId>::Passes loop{carried.front(), 0, repeat.passes, {}};
  add(repeat.body);
  for (std::size_t n = 0; n < carried.size(); ++n)
    loop.next.push_back(value_of(repeat.yielded[n], type_of(carried[n])));
  if (repeat.until) loop.until = value_of(*repeat.until, ir::ScalarType::truth);
  loop.end = static_cast<int>(formula_.values.size());
  formula_.loops[position] = std::move(loop);
}

void FormulaBuilder::add(const ir::Region& scalar_instructions) {
  for (const ir::Instruction& instruction : scalar_instructions.instructions) {
    const auto* repeat = std::get_if<ir::Repeat>(&instruction.operation);
    repeat != nullptr ? add(*repeat) : add(std::get<ir::Scalar>(instruction.operation));
  }
}

Operation FormulaBuilder::yielding(const std::vector<int>& values) && {
  if (values.size() == 1 && formula_.loops.empty()) {
    formula_.values.resize(values.front() + 1);
  } else {
    copy_of(values.front());
    formula_.more_values.assign(values.begin() + 1, values.end());
  }
  operation.body = std::move(formula_);
  return std::move(operation);
}

}  // namespace tensir::algebra
