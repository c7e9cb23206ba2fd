#include "ir/parts.h"

namespace tensir::ir {
namespace {

template <bool IsConst>
class PartFinder {
  template <class T>
  using Part = std::conditional_t<IsConst, const T, T>;

 public:
  void add(Part<LinearUpdate>& op) {
    read(op.alpha, op.inputs, op.beta);
    write(op.result);
  }
  void add(Part<Apply>& op) {
    read(op.inputs, op.yielded);
    write(op.results);
    parts.regions = {&op.body};
  }
  void add(Part<Reduce>& op) {
    read(op.input);
    write(op.result);
  }
  void add(Part<Gather>& op) {
    read(op.source, op.indices);
    write(op.result);
  }
  void add(Part<ScatterAdd>& op) {
    read(op.input, op.indices);
    write(op.result);
  }
  void add(Part<Repeat>& op) {
    read(op.starts, op.yielded, op.until);
    parts.regions = {&op.body};
    parts.results = op.results;
  }
  void add(Part<ApplyAlongAxis>& op) {
    read(op.inputs);
    write(op.result);
    parts.regions = {&op.body};
  }
  void add(Part<Pack>& op) {
    read(op.pad, op.plain);
    write(op.tiled);
  }
  void add(Part<Unpack>& op) {
    read(op.tiled);
    write(op.plain);
  }
  void add(Part<Alloca>& op) { parts.results = {op.result}; }
  void add(Part<LifetimeStop>& op) { parts.operands = {{&op.temporary, Effect::stops}}; }
  void add(Part<GetWorkItem>& op) {
    view(op.result, op.group);
    read(op.offset, op.item);
  }
  void add(Part<Load>& op) {
    read(op.memref, op.indices);
    parts.results = {op.result};
  }
  void add(Part<Subview>& op) {
    view(op.result, op.memref);
    for (auto& slice : op.slices) {
      if (auto* index = std::get_if<Operand>(&slice)) read(*index);
    }
  }
  void add(Part<Reshape>& op) { view(op.result, op.memref); }
  void add(Part<Permute>& op) { view(op.result, op.memref); }
  void add(Part<For>& op) { parts.regions = {&op.body}; }
  void add(Part<If>& op) {
    read(op.condition);
    parts.regions = {&op.then_region};
    if (op.else_region) parts.regions.push_back(&*op.else_region);
  }
  void add(Part<Barrier>& /*op*/) {}
  void add(Part<Scalar>& op) {
    read(op.operands);
    parts.results = {op.result};
  }

  Parts<IsConst> parts;

 private:
  void use(Part<Operand>& operand, Effect effect) { parts.operands.push_back({&operand, effect}); }
  void use(Part<std::optional<Operand>>& operand, Effect effect) {
    if (operand) use(*operand, effect);
  }
  void use(Part<std::vector<Operand>>& operands, Effect effect) {
    for (auto& operand : operands) use(operand, effect);
  }

  void read(auto&... operands) { (use(operands, Effect::reads), ...); }
  void write(auto& operands) { use(operands, Effect::writes); }
  void view(ValueId result, Part<Operand>& whole) {
    use(whole, Effect::views);
    parts.results = {result};
  }
};

template <class AnyInstruction>
auto find_parts(AnyInstruction& instruction) {
  PartFinder<std::is_const_v<AnyInstruction>> finder;
  std::visit([&](auto& op) { finder.add(op); }, instruction.operation);
  return std::move(finder.parts);
}

}  // namespace

Parts<true> parts_of(const Instruction& instruction) { return find_parts(instruction); }
Parts<false> parts_of(Instruction& instruction) { return find_parts(instruction); }

}  // namespace tensir::ir
