#include "ir/checked.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "ir/parts.h"
#include "ir/unique_names.h"

namespace tensir::ir {
namespace {

Operand whole(std::int64_t number) { return {Literal{number}}; }

class Checker {
 public:
  Checker(const Module& module, Function function) : module_(module), function_(std::move(function)) {
    for (const Value& value : function_.values) names_.reserve(value.name);
  }

  Function run() && {
    std::set<ValueId> read_with_at;
    for_each_instruction(function_.body, [&](const Instruction& instruction) {
      const auto* get = std::get_if<GetWorkItem>(&instruction.operation);
      if (get != nullptr && get->item) read_with_at.insert(std::get<ValueId>(get->group.source));
    });
    std::vector<ValueId>& arguments = function_.body.parameters;
    std::vector<std::size_t>& measured = function_.measured.emplace();
    for (std::size_t position = 0, count = arguments.size(); position < count; ++position) {
      const Value argument = argument_of(function_, position);
      const auto* memref = std::get_if<MemrefType>(&argument.type);
      if (memref != nullptr ? !memref->is_open : !read_with_at.contains(arguments[position])) continue;
      measured.push_back(position);
      const ValueId extent =
          add_value(argument.name + (memref != nullptr ? "_extent" : "_items"), ScalarType::i64);
      extents_[arguments[position]] = extent;
      arguments.push_back(extent);
    }
    status_ = {arguments.emplace_back(add_value("status", packed_memref(ScalarType::i32, {})))};
    rewrite(function_.body);
    return std::move(function_);
  }

 private:
  ValueId add_value(const std::string& name, Type type) {
    function_.values.push_back({names_.make(name), std::move(type), span_});
    return static_cast<ValueId>(function_.values.size() - 1);
  }

  [[nodiscard]] Type type_of(const Operand& operand) const {
    if (const auto* constant = std::get_if<ConstantId>(&operand.source))
      return constant_of(module_, *constant).type;
    return value_of(function_, std::get<ValueId>(operand.source)).type;
  }
  [[nodiscard]] MemrefType memref_of(const Operand& operand) const {
    return std::get<MemrefType>(type_of(operand));
  }

  [[nodiscard]] Operand extent_of(const Operand& memref, std::size_t mode) const {
    const MemrefType type = memref_of(memref);
    if (type.is_open && mode + 1 == type.extents.size())
      return {extents_.at(std::get<ValueId>(memref.source))};
    return whole(type.extents[mode]);
  }

  void add(Region& region, Operation operation) {
    region.instructions.push_back({std::move(operation), {}, span_});
  }

  Operand compute(Region& region, ScalarOp op, std::vector<Operand> operands, ScalarType type,
                  ScalarType result) {
    const ValueId id = add_value("check", result);
    add(region, Scalar{id, op, std::move(operands), type});
    return {id};
  }

  Operand temporary(ScalarType scalar, const std::vector<std::int64_t>& extents) {
    const MemrefType type = packed_memref(scalar, extents);
    const ValueId id = add_value("checked", type);
    add(out_, Alloca{id, {type}});
    return {id};
  }

  struct Tested {
    Operand index;   // an i64, which is `otherwise` if it was out of range
    Operand status;  // an i32
  };

  Tested test(Region& region, const Operand& index, bool may_be_negative, const Operand& extent,
              std::int64_t otherwise) {
    using enum ScalarOp;
    using enum ScalarType;
    const bool is_literal = std::holds_alternative<Literal>(index.source);
    const Operand wide = compute(region, cast, {index}, is_literal ? i64 : scalar_of(type_of(index)), i64);
    const Operand is_below = compute(region, cmp_lt, {wide, extent}, i64, truth);
    const Operand fits =
        may_be_negative
            ? is_below
            : compute(region, logical_and, {is_below, compute(region, cmp_ge, {wide, whole(0)}, i64, truth)},
                      truth, truth);
    const std::string& text = module_.source->text;
    const std::int64_t line = 1 + std::count(text.begin(), text.begin() + span_.begin, '\n');
    return {compute(region, select, {fits, wide, whole(otherwise)}, i64, i64),
            compute(region, select, {fits, whole(0), whole(-line)}, i32, i32)};
  }

  void report(const Operand& statuses, const Indices& indices) {
    add(out_, Reduce{Fold::min, {{indices}, {}}, statuses, status_});
  }

  Operand checked_scalar(const Operand& index, const Operand& extent, std::int64_t otherwise) {
    const Tested tested = test(out_, index, false, extent, otherwise);
    report(in_memory(tested.status, ScalarType::i32), {});
    return tested.index;
  }

  Operand in_memory(const Operand& scalar, ScalarType type) {
    Operand memref = temporary(type, {});
    add(out_, Apply{{}, {}, {memref}, {}, {scalar}});
    return memref;
  }

  // The verifier has seen to literals.
  void check(Operand& index, const Operand& extent) {
    if (!std::holds_alternative<Literal>(index.source) || !std::holds_alternative<Literal>(extent.source))
      index = checked_scalar(index, extent, 0);
  }

  void check_nodes(Operand& nodes, const Operand& global) {
    const MemrefType type = memref_of(nodes);
    const Indices all{std::string("abcdefghijklmnopqrstuvwxyzABCDEF").substr(0, type.extents.size())};
    Apply apply{{{all}, all, {all}},
                {nodes},
                {temporary(ScalarType::i64, type.extents), temporary(ScalarType::i32, type.extents)}};
    apply.body.parameters = {add_value("node", type.scalar)};
    const Tested tested = test(apply.body, {apply.body.parameters[0]}, true,
                               extent_of(global, memref_of(global).extents.size() - 1), -1);
    apply.yielded = {tested.index, tested.status};
    nodes = apply.results[0];
    const Operand statuses = apply.results[1];
    add(out_, std::move(apply));
    report(statuses, all);
  }

  void check(Gather& op) { check_nodes(op.indices, op.source); }
  void check(ScatterAdd& op) { check_nodes(op.indices, op.result); }

  void check(Load& op) {
    MemrefType type = memref_of(op.memref);
    for (std::size_t mode = 0; mode + (type.is_open ? 1 : 0) < op.indices.size(); ++mode)
      check(op.indices[mode], extent_of(op.memref, mode));
    if (!type.is_open) return;
    // It may have no entry at all, and a gather can do without.
    const Operand node = checked_scalar(op.indices.back(), extent_of(op.memref, op.indices.size() - 1), -1);
    op.indices.pop_back();
    type.extents.pop_back();
    const Operand column = temporary(type.scalar, type.extents);
    add(out_, Gather{op.memref, in_memory(node, ScalarType::i64), column});
    op.memref = column;
  }

  void check(Subview& op) {
    for (std::size_t mode = 0; mode < op.slices.size(); ++mode) {
      if (auto* index = std::get_if<Operand>(&op.slices[mode])) check(*index, extent_of(op.memref, mode));
    }
  }

  void check(GetWorkItem& op) {
    const GroupType group = std::get<GroupType>(type_of(op.group));
    if (op.item) check(*op.item, {extents_.at(std::get<ValueId>(op.group.source))});
    if (op.offset && group.layout == GroupLayout::distance)
      check(*op.offset, whole(group.parameter - span(group.item) + 1));
  }

  void rewrite(Region& region) {
    Region outer = std::exchange(out_, {});
    for (Instruction& instruction : region.instructions) {
      for (Region* inner : parts_of(instruction).regions) rewrite(*inner);
      span_ = instruction.span;
      std::visit(
          [&](auto& op) {
            if constexpr (requires { this->check(op); }) this->check(op);
          },
          instruction.operation);
      out_.instructions.push_back(std::move(instruction));
    }
    region.instructions = std::exchange(out_, std::move(outer)).instructions;
  }

  const Module& module_;
  Function function_;
  UniqueNames names_;
  std::map<ValueId, ValueId> extents_;  // by argument
  Operand status_;
  Region out_;
  Span span_;
};

}  // namespace

Function checked(const Module& module, const Function& function) { return Checker(module, function).run(); }

}  // namespace tensir::ir
