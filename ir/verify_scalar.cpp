// The constraints of scalar operands, scalar instructions and control flow.
#include <fmt/format.h>

#include "ir/function_verifier.h"
#include "ir/literal.h"

namespace tensir::ir {

ScalarType FunctionVerifier::number_value(const Operand& operand, std::string_view role) const {
  const auto* id = std::get_if<ValueId>(&operand.source);
  if (id == nullptr || !std::holds_alternative<ScalarType>(type_of(*id))) {
    fail(operand.span,
         fmt::format("{} must be a scalar, which {} is not; load gives an entry as one", role, name(operand)),
         "type.9");
  }
  if (scalar_of(type_of(*id)) == ScalarType::truth) {
    fail(operand.span, name(operand) + " is a truth value; select turns one into a number", "type.11");
  }
  return scalar_of(type_of_value(operand, *id));
}

void FunctionVerifier::check_scalar(const Operand& operand, ScalarType type,
                                    const char* mismatch_rule) const {
  ScalarType own = type;
  if (const auto* literal = std::get_if<Literal>(&operand.source)) {
    if (operand.stated) own = scalar_of(operand.stated->type);
    if (!fits(*literal, own)) fail(operand.span, misfit(*literal, own), "type.10");
  } else {
    own = number_value(operand, "this operand");
  }
  if (own == type) return;
  fail(operand.span,
       fmt::format("{} is {}, but {} is needed here; cast converts it", name(operand), name_of(own),
                   name_of(type)),
       mismatch_rule);
}

void FunctionVerifier::check_truth(const Operand& operand) const {
  const auto* id = std::get_if<ValueId>(&operand.source);
  if (id != nullptr && type_of_value(operand, *id) == Type{ScalarType::truth}) return;
  fail(operand.span,
       fmt::format("a truth value is needed here, which {} is not; cmp gives one", name(operand)), "type.11");
}

std::optional<std::int64_t> FunctionVerifier::integer(const Operand& operand, std::string_view role) const {
  const auto* literal = std::get_if<Literal>(&operand.source);
  ScalarType type = ScalarType::f64;
  if (literal == nullptr) {
    type = number_value(operand, role);
  } else if (std::holds_alternative<std::int64_t>(literal->value)) {
    type = operand.stated ? scalar_of(operand.stated->type) : ScalarType::i64;
  }
  if (!is_integer(type)) {
    fail(operand.span, fmt::format("{} must be an integer, but {} is {}", role, name(operand), name_of(type)),
         "index.1");
  }
  if (literal == nullptr) return std::nullopt;
  check_scalar(operand, type, "index.1");
  return std::get<std::int64_t>(literal->value);
}

void FunctionVerifier::check(Scalar& op) {
  if (std::ssize(op.operands) != arity_of(op.op)) {
    fail({},
         fmt::format("{} takes {}, not {}", name_of(op.op), counted(arity_of(op.op), "operand", "operands"),
                     op.operands.size()),
         "scalar.1");
  }
  if (const auto found = inference_.typed_like.find(op.result); found != inference_.typed_like.end()) {
    const TypedLike& like = found->second;
    op.type = like.is_result ? scalar_of(type_of(std::get<ValueId>(like.operand.source)))
                             : number_value(like.operand, "this operand");
  }
  for (const Operand& operand : op.operands) {
    if (is_logical(op.op) || (op.op == ScalarOp::select && &operand == &op.operands.front())) {
      check_truth(operand);
    } else {
      check_scalar(operand, op.type, "type.1");
    }
  }
  if (is_logical(op.op) && op.type != ScalarType::truth) {
    fail({}, fmt::format("{} takes truth values, not {}; state no type", name_of(op.op), name_of(op.type)),
         "type.1");
  }
  if (is_math_function(op.op) && !is_float(op.type)) {
    fail({}, fmt::format("{} takes f32 or f64, not {}", name_of(op.op), name_of(op.type)), "scalar.2");
  }
  ScalarType result = is_comparison(op.op) ? ScalarType::truth : op.type;
  if (op.op == ScalarOp::cast) {
    result = scalar_of(type_of(op.result));
    if (result == ScalarType::truth) fail({}, "cast cannot give a truth value; cmp does", "type.11");
  }
  define(op.result, result);
}

void FunctionVerifier::require_scalar_instructions(const Region& body, std::string_view of,
                                                   const char* rule) const {
  for (const Instruction& instruction : body.instructions) {
    if (!is_scalar(instruction))
      fail(instruction.span, fmt::format("the region of {} holds only scalar instructions", of), rule);
  }
}

void FunctionVerifier::check(For& op) {
  check_parameter_count(op.body, 1, "index.1");
  const Value& counter = function_.values.at(static_cast<std::size_t>(op.body.parameters[0]));
  const ScalarType type = scalar_of(counter.type);
  if (!is_integer(type))
    fail(counter.span, fmt::format("a loop counter must be an integer, not {}", name_of(type)), "index.1");
  for (const std::int64_t bound : {op.begin, op.end}) {
    if (fits({bound}, type)) continue;
    fail(counter.span,
         fmt::format("the bound {} does not fit %{}, which is {}", bound, counter.name, name_of(type)),
         "for.1");
  }
  define(op.body.parameters[0], type);
  walk(op.body);
}

void FunctionVerifier::check(If& op) {
  check_truth(op.condition);
  check_parameter_count(op.then_region, 0, "syntax.5");
  walk(op.then_region);
  if (!op.else_region) return;
  check_parameter_count(*op.else_region, 0, "syntax.5");
  walk(*op.else_region);
}

}  // namespace tensir::ir
