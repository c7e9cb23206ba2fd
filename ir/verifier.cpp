#include "ir/verifier.h"

#include <fmt/format.h>

#include "ir/function_verifier.h"
#include "ir/limits.h"
#include "ir/literal.h"
#include "ir/overlap.h"
#include "ir/overloaded.h"
#include "ir/type_rules.h"

namespace tensir::ir {
namespace {

[[noreturn]] void fail_in(const Module& module, Span span, const std::string& message, std::string rule) {
  if (module.source) throw Error(*module.source, span, message, std::move(rule));
  throw Error(message, std::move(rule));
}

void verify_constant(const Module& module, const Constant& constant) {
  const MemrefType& type = constant.type;
  if (const auto violation = check_type(type))
    fail_in(module, constant.span, violation->message, violation->rule);
  const SparseTensor& data = constant.data;
  if (data.scalar() != type.scalar || data.extents() != type.extents) {
    fail_in(module, constant.span,
            fmt::format("the data of @{} is not that of {}", constant.name, to_string(type)), "constant.2");
  }
  if (!type.pattern) return;
  if (const std::optional<std::string> place = non_zero_outside(data, *type.pattern)) {
    fail_in(module, constant.span,
            fmt::format("@{} has a non-zero at {}, outside the pattern @{}", constant.name, *place,
                        type.pattern->name),
            "constant.3");
  }
}

std::size_t slot(ValueId id) { return static_cast<std::size_t>(id); }

}  // namespace

void verify(const Module& module) {
  for (const Constant& constant : module.constants) verify_constant(module, constant);
  std::int64_t overlap_budget = limits::overlap_steps;
  for (const Function& function : module.functions)
    FunctionVerifier(module, function, overlap_budget).verify();
}

FunctionVerifier::FunctionVerifier(const Module& module, const Function& function,
                                   std::int64_t& overlap_budget)
    : module_(module),
      function_(function),
      overlap_budget_(overlap_budget),
      has_group_(has_group(function)),
      instruction_(function.span),
      places_(function.values.size()),
      written_roots_(function.values.size()) {}

void FunctionVerifier::verify() {
  for (const Value& value : function_.values) {
    if (const auto violation = check_type(value.type)) fail(value.span, violation->message, violation->rule);
  }
  for (const ValueId argument : function_.body.parameters) {
    if (type_of(argument) == Type{ScalarType::truth})
      fail({}, "an argument cannot be a truth value", "type.11");
    define(argument, type_of(argument), {Origin::argument, argument});
  }
  walk(function_.body);
  for (const GetWorkItem* op : other_items_) {
    if (!written_roots_[slot(std::get<ValueId>(op->group.source))]) continue;
    fail(op->group.span,
         fmt::format("@{} writes to {}, so it may not read other items of it", function_.name,
                     name(op->group)),
         "get_work_item.3");
  }
}

void FunctionVerifier::fail(Span span, const std::string& message, std::string rule) const {
  fail_in(module_, span.end == 0 ? instruction_ : span, message, std::move(rule));
}

std::string FunctionVerifier::name(const Operand& operand) const {
  return std::visit(
      Overloaded{[&](ValueId id) { return "%" + function_.values.at(slot(id)).name; },
                 [&](ConstantId id) { return "@" + module_.constants.at(static_cast<std::size_t>(id)).name; },
                 [](const Literal& literal) { return to_string(literal); }},
      operand.source);
}

const Type& FunctionVerifier::type_of(ValueId id) const { return function_.values.at(slot(id)).type; }

void FunctionVerifier::check_stated(const Operand& operand, const Type& type) const {
  if (!operand.stated || operand.stated->type == type) return;
  fail(operand.span,
       fmt::format("{} is {}, but is stated as {}", name(operand), to_string(type),
                   to_string(operand.stated->type)),
       "type.1");
}

const Type& FunctionVerifier::type_of_value(const Operand& operand, ValueId id) const {
  if (!places_.at(slot(id))) fail(operand.span, name(operand) + " is not visible here", "name.1");
  check_stated(operand, type_of(id));
  return type_of(id);
}

void FunctionVerifier::define(ValueId id, const Type& type, const Place& place) {
  const Value& value = function_.values.at(slot(id));
  if (places_[slot(id)]) fail(value.span, fmt::format("%{} is already defined", value.name), "name.2");
  if (value.type != type) {
    fail(value.span,
         fmt::format("%{} is recorded as {}, but is {}", value.name, to_string(value.type), to_string(type)),
         "type.1");
  }
  places_[slot(id)] = place;
  visible_.push_back(id);
}

// The caller has just defined the region's parameters; they go out of sight with the rest.
void FunctionVerifier::walk(const Region& region, const Operand* yielded, ScalarType yielded_type) {
  if (depth_++ > limits::nesting)
    fail({}, fmt::format("regions nest past the limit of {}", limits::nesting), "limit.1");
  const std::size_t outer = visible_.size() - region.parameters.size();
  for (const Instruction& instruction : region.instructions) {
    instruction_ = instruction.span;
    std::visit([this](const auto& op) { check(op); }, instruction.operation);
  }
  if (yielded != nullptr) check_scalar(*yielded, yielded_type, "apply.4");
  for (; visible_.size() > outer; visible_.pop_back()) places_[slot(visible_.back())].reset();
  --depth_;
}

FunctionVerifier::View FunctionVerifier::view(const Operand& operand, Sparse sparse) const {
  const MemrefType* type = nullptr;
  Place place{Origin::constant};
  std::string found = "a number";
  if (const auto* constant = std::get_if<ConstantId>(&operand.source)) {
    type = &module_.constants.at(static_cast<std::size_t>(*constant)).type;
    check_stated(operand, *type);
  } else if (const auto* id = std::get_if<ValueId>(&operand.source)) {
    type = std::get_if<MemrefType>(&type_of(*id));
    if (type != nullptr) {
      std::ignore = type_of_value(operand, *id);
      place = places_[slot(*id)].value();
    }
    found = std::holds_alternative<GroupType>(type_of(*id)) ? "a group; get_work_item gives its item"
                                                            : "a scalar";
  }
  if (type == nullptr)
    fail(operand.span, fmt::format("a memref is needed here, but {} is {}", name(operand), found), "type.9");
  if (type->pattern && sparse == Sparse::refused) {
    fail(operand.span,
         name(operand) + " is sparse, and only log, product, sum, axpby and einsum take sparse operands",
         "type.12");
  }
  return {operand, *type, place};
}

FunctionVerifier::View FunctionVerifier::read(const Operand& operand, Sparse sparse) {
  const View input = view(operand, sparse);
  for (const View& result : axis_results_) {
    if (!overlap(input, result)) continue;
    fail(operand.span,
         fmt::format(
             "{} overlaps {}, which the enclosing apply_along_axis writes; use the region's last parameter",
             name(operand), name(result.operand)),
         "apply_along_axis.4");
  }
  return input;
}

std::vector<FunctionVerifier::View> FunctionVerifier::read_all(const std::vector<Operand>& operands,
                                                               Sparse sparse) {
  std::vector<View> views;
  views.reserve(operands.size());
  for (const Operand& operand : operands) views.push_back(read(operand, sparse));
  return views;
}

FunctionVerifier::View FunctionVerifier::write(const Operand& operand, Sparse sparse) {
  const View result = view(operand, sparse);
  const Origin origin = result.place.origin;
  const auto refuse = [&](std::string_view why, const char* rule) {
    fail(operand.span, fmt::format("cannot write to {}: {}", name(operand), why), rule);
  };
  if (origin == Origin::constant) refuse("it is a constant, or a view of one", "constant.4");
  if (origin == Origin::other_item) refuse("an item that is taken with 'at' is only read", "get_work_item.3");
  if (origin == Origin::axis_input || result.place.axis_depth != axis_results_.size()) {
    refuse("the region of apply_along_axis writes only to its last parameter and its own temporaries",
           "apply_along_axis.3");
  }
  if (origin == Origin::argument && has_group_) {
    refuse(
        "all work items share it, and a function with a group writes only to its current items and "
        "temporaries",
        "define.1");
  }
  written_roots_[slot(result.place.root)] = true;
  return result;
}

// False where only run-time values can tell. `b` is written, and so no constant.
bool FunctionVerifier::overlap(const View& a, const View& b) {
  const Place& at_a = a.place;
  const Place& at_b = b.place;
  if (at_a.origin != at_b.origin || at_a.root != at_b.root || !at_a.offset || !at_b.offset) return false;
  overlap_budget_ += limits::overlap_steps_each;
  const std::optional<bool> shared =
      share_entry(a.type, b.type, *at_b.offset - *at_a.offset, overlap_budget_);
  if (!shared) {
    fail(a.operand.span,
         fmt::format("{} and {} interleave too intricately to show that they share no entry", name(a.operand),
                     name(b.operand)),
         "overlap.1");
  }
  return *shared;
}

void FunctionVerifier::check_apart(const View& input, const View& result) {
  if (!overlap(input, result)) return;
  fail(
      input.operand.span,
      fmt::format("the input {} shares entries with the result {}, and this instruction cannot work in place",
                  name(input.operand), name(result.operand)),
      "overlap.1");
}

void FunctionVerifier::check_apart_or_in_place(const std::vector<View>& inputs, const View& result,
                                               const IndexMap& map) {
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const View& input = inputs[at];
    const bool same_view = input.place.offset == result.place.offset && input.type == result.type;
    if ((same_view && map.inputs[at].letters == map.result.letters) || !overlap(input, result)) continue;
    fail(input.operand.span,
         fmt::format("the input {} shares entries with the result {}, but {}", name(input.operand),
                     name(result.operand), same_view ? "has other indices" : "is not the same view"),
         "overlap.1");
  }
}

}  // namespace tensir::ir
