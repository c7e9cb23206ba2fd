#include "ir/function_verifier.h"

#include <fmt/format.h>

#include "ir/limits.h"
#include "ir/literal.h"
#include "ir/overlap.h"
#include "ir/parts.h"
#include "ir/type_rules.h"

namespace tensir::ir {
namespace {

std::size_t slot(ValueId id) { return static_cast<std::size_t>(id); }

}  // namespace

FunctionVerifier::FunctionVerifier(const Module& module, Function& function, const Inference& inference,
                                   std::int64_t& overlap_budget)
    : module_(module),
      function_(function),
      inference_(inference),
      overlap_budget_(overlap_budget),
      has_group_(has_group(function)),
      instruction_(function.span),
      places_(function.values.size()),
      written_roots_(function.values.size()) {}

void FunctionVerifier::verify() {
  for (const ValueId argument : function_.body.parameters) {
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
  if (span.end == 0) span = instruction_;
  span.call = instruction_.call;
  throw Error(*module_.source, span, message, std::move(rule));
}

// As it stands in the text, since a call's parameter or a part of an expression has another name by now.
std::string FunctionVerifier::name(const Operand& operand) const {
  const std::string_view text = text_of(*module_.source, operand.span);
  const bool is_name = text.starts_with('%') || text.starts_with('@');
  if (is_name && text.find_first_of("+-*/<>=&|") == std::string_view::npos) return std::string(text);
  const auto* literal = std::get_if<Literal>(&operand.source);
  return literal != nullptr ? to_string(*literal) : in_quotes(text);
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
  check_stated(operand, type_of(id));
  return type_of(id);
}

bool FunctionVerifier::contradicts(ValueId id, const Type& type) const {
  return !inference_.is_open(id) && type_of(id) != type;
}

void FunctionVerifier::define(ValueId id, const Type& type, const Place& place) {
  Value& value = function_.values.at(slot(id));
  if (contradicts(id, type)) {
    fail(value.span,
         fmt::format("%{} is stated as {}, but is {}", value.name, to_string(value.type), to_string(type)),
         "type.1");
  }
  if (inference_.is_open(id)) value.type = type;
  if (const auto violation = check_type(value.type)) fail(value.span, violation->message, violation->rule);
  const auto [first, last] = inference_.demands.equal_range(id);
  for (auto demand = first; demand != last; ++demand) check_demand(*module_.source, demand->second, type);
  places_[slot(id)] = place;
  visible_.push_back(id);
}

// The caller has just defined the region's parameters; they go out of sight with the rest.
void FunctionVerifier::walk(Region& region, const std::function<void()>& check_end) {
  const std::size_t outer = visible_.size() - region.parameters.size();
  const Span owner = instruction_;
  for (Instruction& instruction : region.instructions) {
    instruction_ = instruction.span;
    std::visit([this](auto& op) { check(op); }, instruction.operation);
    for (const auto& [operand, effect] : parts_of(instruction).operands) {
      if (operand->stated) continue;
      if (const auto* id = std::get_if<ValueId>(&operand->source)) operand->stated = {type_of(*id)};
      if (const auto* id = std::get_if<ConstantId>(&operand->source)) {
        operand->stated = {constant_of(module_, *id).type};
      }
    }
  }
  instruction_ = owner;
  if (check_end) check_end();
  for (; visible_.size() > outer; visible_.pop_back()) places_[slot(visible_.back())].reset();
}

FunctionVerifier::View FunctionVerifier::view(const Operand& operand, Also also) const {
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
  if (type->is_open && also != Also::open) {
    fail(operand.span,
         name(operand) +
             " has the extent '?', so it is only the source of gather or load, or the target of scatter_add",
         "type.13");
  }
  if (type->pattern && also != Also::sparse) {
    fail(operand.span,
         name(operand) + " is sparse, and only log, product, sum, axpby and einsum take sparse operands",
         "type.12");
  }
  return {operand, *type, place};
}

FunctionVerifier::View FunctionVerifier::read(const Operand& operand, Also also) {
  const View input = view(operand, also);
  note_use_by_all_items(input, std::nullopt);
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
                                                               Also also) {
  std::vector<View> views;
  views.reserve(operands.size());
  for (const Operand& operand : operands) views.push_back(read(operand, also));
  return views;
}

void FunctionVerifier::note_use_by_all_items(const View& memref, std::optional<Fold> fold) {
  if (memref.place.origin != Origin::argument || !has_group_) return;
  const std::optional<Fold> first = shared_uses_.try_emplace(memref.place.root, fold).first->second;
  if (first == fold) return;
  const std::string& argument = value_of(function_, memref.place.root).name;
  fail(memref.operand.span,
       first && fold
           ? fmt::format("all work items fold into %{}, so they cannot do it both by {} and by {}", argument,
                         name_of(*first), name_of(*fold))
           : fmt::format("all work items fold into %{}, so the function cannot also read it", argument),
       "define.3");
}

FunctionVerifier::View FunctionVerifier::write(const Operand& operand, Also also, std::optional<Fold> fold) {
  const View result = view(operand, also);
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
  if (origin == Origin::argument && has_group_ && !fold) {
    refuse(
        "all work items share it, and a function with a group writes only to its current items and "
        "temporaries; scatter_add and reduce can fold into it",
        "define.1");
  }
  note_use_by_all_items(result, fold);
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
