#include "ir/module.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "ir/parts.h"

namespace tensir::ir {
const Function& find_function(const Module& module, std::string_view name) {
  if (name.starts_with('@')) name.remove_prefix(1);
  if (name.empty() && module.functions.size() == 1) return module.functions.front();
  std::vector<std::string_view> names;
  for (const Function& function : module.functions) {
    if (function.name == name) return function;
    names.push_back(function.name);
  }
  const std::string path = module.source ? module.source->path : "the program";
  if (names.empty()) throw Error(path + " defines no function");
  if (name.empty()) {
    throw Error(
        fmt::format("{} has several functions; choose one with --func: {}", path, fmt::join(names, ", ")));
  }
  throw Error(
      fmt::format("{} has no function {}; it has: {}", path, in_quotes(name), fmt::join(names, ", ")));
}

bool has_group(const Function& function) {
  return std::ranges::any_of(function.body.parameters, [&](ValueId id) {
    return std::holds_alternative<GroupType>(value_of(function, id).type);
  });
}

std::vector<bool> written_arguments(const Function& function) {
  const std::vector<ValueId>& arguments = function.body.parameters;
  std::vector<bool> written(arguments.size());
  // The region of apply_along_axis reaches an argument only through the instruction's result.
  std::map<ValueId, std::size_t> argument_behind;
  for (std::size_t at = 0; at < arguments.size(); ++at) argument_behind[arguments[at]] = at;
  for_each_instruction(function.body, [&](const Instruction& instruction) {
    const Parts<true> parts = parts_of(instruction);
    for (const auto& [operand, effect] : parts.operands) {
      const auto* id = std::get_if<ValueId>(&operand->source);
      const auto argument = id == nullptr ? argument_behind.end() : argument_behind.find(*id);
      if (argument == argument_behind.end()) continue;
      if (effect == Effect::writes) written[argument->second] = true;
      if (effect == Effect::views) argument_behind[parts.results.at(0)] = argument->second;
    }
  });
  return written;
}

std::vector<bool> shared_results(const Function& function) {
  std::vector<bool> shared = written_arguments(function);
  const bool has_items = has_group(function);
  for (std::size_t at = 0; at < shared.size(); ++at)
    shared[at] =
        shared[at] && has_items && std::holds_alternative<MemrefType>(argument_of(function, at).type);
  return shared;
}

ScalarType compute_type(const LinearUpdate& update) {
  if (update.precision) return *update.precision;
  const auto scalar = [](const Operand& operand) {
    if (!operand.stated) throw std::logic_error("compute_type needs the operands' stated types");
    return scalar_of(operand.stated->type);
  };
  ScalarType widest = scalar(update.result);
  for (const Operand& input : update.inputs) {
    if (size_of(scalar(input)) > size_of(widest)) widest = scalar(input);
  }
  return widest;
}

}  // namespace tensir::ir
