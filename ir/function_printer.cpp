#include "ir/function_printer.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/literal.h"
#include "ir/overloaded.h"

namespace tensir::ir {
namespace {

template <class Items, class Spell>
std::string joined(const Items& items, Spell spell, const char* separator = ", ") {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : separator) + spell(item);
  return text;
}

std::string spell(const Tiling& tiling) {
  return fmt::format("dims<{}> tiles<{}>{}", fmt::join(tiling.dims, ","), fmt::join(tiling.tiles, ","),
                     tiling.outer.empty() ? "" : fmt::format(" outer<{}>", fmt::join(tiling.outer, ",")));
}

class FunctionPrinter {
 public:
  FunctionPrinter(LineWriter& out, const Module& module, const Function& function)
      : out_(out), module_(module), function_(function) {}

  void print() {
    const std::vector<ValueId>& arguments = function_.body.parameters;
    out_.line(0, fmt::format("define @{}(", function_.name));
    const std::size_t column = std::min(out_.column(), LineWriter::width / 2);
    for (const ValueId& argument : arguments) {
      if (&argument == &arguments.front()) {
        out_.append(parameter(argument));
      } else {
        out_.append(",");
        out_.line(column, parameter(argument));
      }
    }
    out_.append(") {");
    region(function_.body);
  }

 private:
  static std::string type(const StatedType& stated) { return to_string(stated.type); }
  [[nodiscard]] std::string type(ValueId id) const { return to_string(value_of(function_, id).type); }
  [[nodiscard]] std::string type(const Operand& operand) const {
    if (operand.stated) return type(*operand.stated);
    return std::visit(Overloaded{[&](ValueId id) { return type(id); },
                                 [&](ConstantId id) { return to_string(constant_of(module_, id).type); },
                                 [](const Literal&) { return std::string(); }},
                      operand.source);
  }

  [[nodiscard]] std::string name(ValueId id) const { return "%" + value_of(function_, id).name; }
  [[nodiscard]] std::string name(const Operand& operand) const {
    return std::visit(Overloaded{[&](ValueId id) { return name(id); },
                                 [&](ConstantId id) { return "@" + constant_of(module_, id).name; },
                                 [](const Literal& literal) { return to_string(literal); }},
                      operand.source);
  }
  [[nodiscard]] std::string names(const std::vector<Operand>& operands) const {
    return joined(operands, [&](const Operand& operand) { return name(operand); });
  }
  [[nodiscard]] std::string index(const Operand& operand) const {
    const std::string stated = type(operand);
    return stated + (stated.empty() ? "" : " ") + name(operand);
  }
  [[nodiscard]] std::string parameter(ValueId id) const { return name(id) + ": " + type(id); }
  [[nodiscard]] std::string parameters(const Region& body) const {
    return "(" + joined(body.parameters, [&](ValueId id) { return parameter(id); }) + ")";
  }
  [[nodiscard]] std::string types(const std::vector<Operand>& operands) const {
    return joined(operands, [&](const Operand& operand) { return type(operand); });
  }
  [[nodiscard]] std::string signature(const std::vector<Operand>& inputs,
                                      const std::vector<Operand>& results) const {
    return fmt::format(": {}{}to {}", types(inputs), inputs.empty() ? "" : " ", types(results));
  }

  void region(const Region& body, const std::string& yielded = "") {
    indent_ += LineWriter::indent_step;
    for (const Instruction& instruction : body.instructions) {
      out_.line(indent_, instruction.label.empty() ? "" : instruction.label + ": ");
      std::visit([this](const auto& op) { write(op); }, instruction.operation);
    }
    if (!yielded.empty()) out_.line(indent_, "yield " + yielded);
    indent_ -= LineWriter::indent_step;
    out_.line(indent_, "}");
  }

  template <class... Arguments>
  void text(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    out_.append(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  void update(std::string_view word, const LinearUpdate& op) {
    text("{} {}, {}, {}, {}, {} {}", word, to_string(op.map), name(op.alpha), names(op.inputs), name(op.beta),
         name(op.result), signature(op.inputs, {op.result}));
    if (op.precision) text(" in {}", name_of(*op.precision));
  }

  template <class Application>
  void application(std::string_view word, const Application& op, const std::vector<Operand>& results) {
    text("{} {}, {}{}{} {} {} {{", word, to_string(op.map), names(op.inputs), op.inputs.empty() ? "" : ", ",
         names(results), signature(op.inputs, results), parameters(op.body));
  }

  void write(const Log& op) { update("log", op); }
  void write(const Product& op) { update("product", op); }
  void write(const Sum& op) { update("sum", op); }
  void write(const Axpby& op) { update("axpby", op); }
  void write(const Einsum& op) { update("einsum", op); }
  void write(const Apply& op) {
    application("apply", op, op.results);
    region(op.body, names(op.yielded));
  }
  void write(const Reduce& op) {
    text("reduce {} {}, {}, {} {}", name_of(op.fold), to_string(op.map), name(op.input), name(op.result),
         signature({op.input}, {op.result}));
  }
  void write(const Gather& op) {
    text("gather {}[{}], {} {}", name(op.source), name(op.indices), name(op.result),
         signature({op.source, op.indices}, {op.result}));
  }
  void write(const ScatterAdd& op) {
    text("scatter_add {}, {}[{}] {}", name(op.input), name(op.result), name(op.indices),
         signature({op.input, op.indices}, {op.result}));
  }
  void write(const Repeat& op) {
    std::size_t position = 0;
    const auto started = [&](ValueId id) { return parameter(id) + " = " + name(op.starts[position++]); };
    text("{} = repeat {} ({}) {{", joined(op.results, [&](ValueId id) { return name(id); }), op.passes,
         joined(op.body.parameters, started));
    region(op.body, names(op.yielded) + (op.until ? " until " + name(*op.until) : ""));
  }
  void write(const ApplyAlongAxis& op) {
    application("apply_along_axis", op, {op.result});
    region(op.body);
  }
  void write(const Pack& op) {
    text("pack {}{}, {}, {} : {} to {}", spell(op.tiling), op.pad ? " pad<" + name(*op.pad) + ">" : "",
         name(op.plain), name(op.tiled), type(op.plain), type(op.tiled));
  }
  void write(const Unpack& op) {
    text("unpack {}, {}, {} : {} to {}", spell(op.tiling), name(op.tiled), name(op.plain), type(op.tiled),
         type(op.plain));
  }
  void write(const Alloca& op) { text("{} = alloca : {}", name(op.result), type(op.type)); }
  void write(const LifetimeStop& op) { text("lifetime_stop {}", name(op.temporary)); }
  void write(const GetWorkItem& op) {
    text("{} = get_work_item {}{}{} : {}", name(op.result), name(op.group),
         op.offset ? ", " + index(*op.offset) : "", op.item ? " at " + index(*op.item) : "", type(op.group));
  }
  void write(const Load& op) {
    text("{} = load {}[{}] : {}", name(op.result), name(op.memref),
         joined(
             op.indices, [&](const Operand& operand) { return index(operand); }, ","),
         type(op.memref));
  }
  void write(const Subview& op) {
    const auto bound = [](std::optional<std::int64_t> value) { return value ? std::to_string(*value) : ""; };
    const Overloaded slice{
        [&](const Operand& operand) { return index(operand); },
        [&](const Subview::Range& range) { return bound(range.begin) + ":" + bound(range.end); }};
    text("{} = subview {}[{}] : {} to {}", name(op.result), name(op.memref),
         joined(
             op.slices, [&](const auto& either) { return std::visit(slice, either); }, ","),
         type(op.memref), type(op.type));
  }
  void write(const Reshape& op) {
    text("{} = reshape {} : {} to {}", name(op.result), name(op.memref), type(op.memref), type(op.type));
  }
  void write(const Permute& op) {
    text("{} = permute {}, {} : {} to {}", name(op.result), to_string(op.map), name(op.memref),
         type(op.memref), type(op.type));
  }
  void write(const For& op) {
    const ValueId counter = op.body.parameters.at(0);
    text("for {} {} = {} to {} {{", type(counter), name(counter), op.begin, op.end);
    region(op.body);
  }
  void write(const If& op) {
    text("if {} {{", name(op.condition));
    region(op.then_region);
    if (!op.else_region) return;
    out_.append(" else {");
    region(*op.else_region);
  }
  void write(const Barrier& /*op*/) { out_.append("barrier"); }
  void write(const Scalar& op) {
    text("{} = {} {}", name(op.result), name_of(op.op), names(op.operands));
    if (op.type != ScalarType::truth) text(" : {}", name_of(op.type));
    if (op.op == ScalarOp::cast) text(" to {}", type(op.result));
  }

  LineWriter& out_;
  const Module& module_;
  const Function& function_;
  std::size_t indent_ = 0;
};

}  // namespace

void write_function(LineWriter& out, const Module& module, const Function& function) {
  FunctionPrinter(out, module, function).print();
}

}  // namespace tensir::ir
