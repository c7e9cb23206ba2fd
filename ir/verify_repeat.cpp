// The constraints of `repeat`.
#include <fmt/format.h>

#include <set>

#include "ir/function_verifier.h"
#include "ir/limits.h"

namespace tensir::ir {

// A bare literal takes the type of the first value that meets it, or meets what is computed from it alone.
ScalarType FunctionVerifier::type_of_start(const Repeat& op, std::size_t position) const {
  const ValueId parameter = op.body.parameters[position];
  const Operand& start = op.starts[position];
  if (!inference_.is_open(parameter)) return scalar_of(type_of(parameter));
  const auto* literal = std::get_if<Literal>(&start.source);
  if (literal == nullptr) return number_value(start, "the start of repeat");
  if (start.stated) return scalar_of(start.stated->type);

  std::set<ValueId> alike{parameter};
  std::map<ValueId, ScalarType> inner;
  const auto known_type = [&](const Operand& operand) -> std::optional<ScalarType> {
    const auto* id = std::get_if<ValueId>(&operand.source);
    if (id == nullptr) return operand.stated ? std::optional(scalar_of(operand.stated->type)) : std::nullopt;
    if (inner.contains(*id)) return inner.at(*id);
    if (!places_[static_cast<std::size_t>(*id)] && inference_.is_open(*id)) return std::nullopt;
    const ScalarType type = scalar_of(type_of(*id));
    return type == ScalarType::truth ? std::nullopt : std::optional(type);
  };
  for (std::size_t at = 0; at < op.starts.size(); ++at) {
    if (const auto type = known_type(op.starts[at])) inner[op.body.parameters[at]] = *type;
  }
  for (const Instruction& instruction : op.body.instructions) {
    const auto* scalar = std::get_if<Scalar>(&instruction.operation);
    if (scalar == nullptr || scalar->op == ScalarOp::cast || is_logical(scalar->op)) continue;
    std::optional<ScalarType> type;
    if (!inference_.typed_like.contains(scalar->result)) type = scalar->type;
    bool meets = false;
    for (const Operand& operand : scalar->operands) {
      const auto* id = std::get_if<ValueId>(&operand.source);
      meets = meets || (id != nullptr && alike.contains(*id));
      if (!type) type = known_type(operand);
    }
    if (meets && type) return *type;
    if (is_comparison(scalar->op)) continue;
    if (meets) alike.insert(scalar->result);
    if (type) inner[scalar->result] = *type;
  }
  return known_type(op.yielded[position])
      .value_or(std::holds_alternative<double>(literal->value) ? ScalarType::f64 : ScalarType::i64);
}

void FunctionVerifier::check(Repeat& op) {
  if (op.passes < 0 || op.passes > limits::extent) {
    fail({}, fmt::format("the number of passes must be from 0 to {}, not {}", limits::extent, op.passes),
         "repeat.1");
  }
  if (op.results.size() != op.starts.size()) {
    fail({},
         fmt::format("this repeat gives {}, but names {}", counted(op.starts.size(), "value", "values"),
                     op.results.size()),
         "repeat.2");
  }
  require_scalar_instructions(op.body, "repeat", "repeat.3");
  std::vector<ScalarType> types;
  for (std::size_t at = 0; at < op.starts.size(); ++at) {
    check_scalar(op.starts[at], types.emplace_back(type_of_start(op, at)), "repeat.4");
    define(op.body.parameters[at], types[at]);
  }
  walk(op.body, [&] {
    for (std::size_t at = 0; at < types.size(); ++at) check_scalar(op.yielded[at], types[at], "repeat.4");
    if (op.until) check_truth(*op.until);
  });
  for (std::size_t at = 0; at < types.size(); ++at) define(op.results[at], types[at]);
}

}  // namespace tensir::ir
