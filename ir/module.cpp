#include "ir/module.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/overloaded.h"

namespace tensir::ir {
namespace {

class WriteFinder {
 public:
  explicit WriteFinder(const Function& function)
      : written(function.body.parameters.size()), argument_behind_(function.values.size()) {
    for (std::size_t argument = 0; argument < written.size(); ++argument) {
      behind(function.body.parameters[argument]) = argument;
    }
  }

  void walk(const Region& region) {
    for (const Instruction& instruction : region.instructions) {
      // The region of apply_along_axis reaches an argument only through the instruction's result.
      std::visit(
          Overloaded{
              [&](const LinearUpdate& op) { write(op.result); }, [&](const Apply& op) { write(op.result); },
              [&](const ApplyAlongAxis& op) { write(op.result); }, [&](const Pack& op) { write(op.tiled); },
              [&](const Unpack& op) { write(op.plain); },
              [&](const GetWorkItem& op) { view(op.result, op.group); },
              [&](const Subview& op) { view(op.result, op.memref); },
              [&](const Reshape& op) { view(op.result, op.memref); },
              [&](const Permute& op) { view(op.result, op.memref); }, [&](const For& op) { walk(op.body); },
              [&](const If& op) {
                walk(op.then_region);
                if (op.else_region) walk(*op.else_region);
              },
              [](const Alloca&) {}, [](const LifetimeStop&) {}, [](const Load&) {}, [](const Barrier&) {},
              [](const Scalar&) {}},
          instruction.operation);
    }
  }

  std::vector<bool> written;

 private:
  std::optional<std::size_t>& behind(ValueId id) { return argument_behind_[static_cast<std::size_t>(id)]; }

  void view(ValueId result, const Operand& of) {
    if (const auto* id = std::get_if<ValueId>(&of.source)) behind(result) = behind(*id);
  }

  void write(const Operand& result) {
    const auto* id = std::get_if<ValueId>(&result.source);
    if (id == nullptr) return;
    if (const std::optional<std::size_t> argument = behind(*id)) written[*argument] = true;
  }

  std::vector<std::optional<std::size_t>> argument_behind_;
};

}  // namespace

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
  WriteFinder finder(function);
  finder.walk(function.body);
  return std::move(finder.written);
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
