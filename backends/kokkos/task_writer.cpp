#include "backends/kokkos/task_writer.h"

#include <fmt/format.h>

#include <stdexcept>

#include "backends/c_interface.h"
#include "ir/overloaded.h"

namespace tensir::backends {

std::string TaskWriter::variable(lower::Var variable) const {
  namespace given = lower::given;
  if (variable == lower::none) return "";
  if (variable == given::workspace) return "workspace";
  if (variable == given::item) return "item";
  if (variable < given::argument(0))
    return fmt::format("{}_pool()", ir::name_of(static_cast<ir::ScalarType>(variable - given::pool({}))));
  const int position = (variable - given::argument(0)) / 2;
  return position < std::ssize(kernel_.parameters) ? fmt::format("argument{}", position)
                                                   : fmt::format("v{}", variable);
}

std::string TaskWriter::spell(const lower::Index& index) const {
  std::string sum;
  for (const auto& [term, factor] : index.terms)
    sum += variable(term) + (factor == 1 ? " + " : fmt::format(" * {} + ", factor));
  return sum + std::to_string(index.offset);
}

std::string TaskWriter::spell(const lower::Address& address) const {
  return fmt::format("{} + ({})", variable(address.pointer), spell(address.bytes));
}

std::string TaskWriter::item_address(const lower::ItemPointer& pointer) const {
  const auto& group = std::get<ir::GroupType>(kernel_.parameters[pointer.argument].type);
  return address_of_item(group, variable(lower::given::argument(pointer.argument)), spell(pointer.item));
}

std::string TaskWriter::value_of(const lower::Compute& compute) {
  using enum ir::ScalarOp;
  const VectorSpelling::Operands x{variable(compute.operands[0]), variable(compute.operands[1]),
                                   variable(compute.operands[2])};
  const ir::ScalarType type = compute.type.scalar;
  const ir::ScalarOp op = compute.op == rem ? fmod : (compute.op == abs ? fabs : compute.op);
  if (op == cast) return fmt::format("({}){}", ir::c_name_of(type), x[0]);
  // A device has the functions of <math.h>, but not the compiler's built-in ones.
  if (ir::is_float(type) && (ir::is_math_function(op) || op == fma) && op != fmin && op != fmax) {
    return fmt::format("::{}{}({})", ir::name_of(op), type == ir::ScalarType::f32 ? "f" : "",
                       fmt::join(x.begin(), x.begin() + ir::arity_of(op), ", "));
  }
  return spelling_.compute(compute.op, compute.type, compute.type, x);
}

std::string TaskWriter::statement(const lower::Fold& fold) {
  folds_ = true;
  const ir::ScalarType type = fold.type.scalar;
  const std::string function =
      fmt::format("TensirDeviceFolds1::fold_{}<{}>", ir::name_of(fold.fold), ir::c_name_of(type));
  const std::string address = spell(fold.address);
  if (!fold.is_concurrent)
    return fmt::format("TENSIR_AT({0}, {1}) = {2}(TENSIR_AT({0}, {1}), {3});", ir::name_of(type), address,
                       function, variable(fold.value));
  if (fold.fold == ir::Fold::add && ir::is_float(type))
    return fmt::format("Kokkos::atomic_add(({}*)({}), {});", ir::c_name_of(type), address,
                       variable(fold.value));
  return fmt::format("TensirDeviceFolds1::atomically<{}, {}>({}, {});", ir::c_name_of(type), function,
                     address, variable(fold.value));
}

std::string_view TaskWriter::definitions() const {
  constexpr std::string_view text =
#include "backends/kokkos/device_folds.inc"
      ;
  return folds_ ? text : "";
}

std::string TaskWriter::statement(const lower::Op& op, int depth) {
  const std::string indent(2 * static_cast<std::size_t>(depth), ' ');
  const auto braced = [&](const lower::Block& block) {
    return "{\n" + statements(block, depth + 1) + indent + "}";
  };
  const auto define = [&](lower::Var result, lower::ValueType type, const std::string& value) {
    return fmt::format("{} {} = {};", ir::c_name_of(type.scalar), variable(result), value);
  };
  return std::visit(
      Overloaded{[&](const lower::Load& load) {
                   return define(load.result, load.type,
                                 fmt::format("TENSIR_{}({}, {})", load.stable ? "READ" : "AT",
                                             ir::name_of(load.type.scalar), spell(load.address)));
                 },
                 [&](const lower::Store& store) {
                   return fmt::format("TENSIR_AT({}, {}) = {};", ir::name_of(store.type.scalar),
                                      spell(store.address), variable(store.value));
                 },
                 [&](const lower::Constant& constant) {
                   const ir::ScalarType type = constant.type.scalar;
                   return define(
                       constant.result, constant.type,
                       fmt::format("({})({})", ir::c_name_of(type), literal(type, constant.values->front())));
                 },
                 [&](const lower::Compute& compute) {
                   return define(compute.result, compute.type, value_of(compute));
                 },
                 [&](const lower::Fold& fold) { return statement(fold); },
                 [&](const lower::Accumulate& add) {
                   const std::string sum = variable(add.sum);
                   if (add.replaces) return fmt::format("{} = {};", sum, variable(add.a));
                   if (!ir::is_float(add.type.scalar)) {
                     return fmt::format("{} = {};", sum,
                                        spelling_.accumulate(add.type, sum, variable(add.a), variable(add.b),
                                                             add.subtracts));
                   }
                   return fmt::format("{} {}= {}{};", sum, add.subtracts ? '-' : '+', variable(add.a),
                                      add.b == lower::none ? "" : " * " + variable(add.b));
                 },
                 [&](const lower::ItemPointer& pointer) {
                   return fmt::format("char* {} = {};", variable(pointer.result), item_address(pointer));
                 },
                 [&](const lower::Prefetch& prefetch) {
                   return fmt::format("TENSIR_PREFETCH({});", spell(prefetch.address));
                 },
                 [&](const lower::For& loop) {
                   return fmt::format("{0}for (int64_t {1} = {2}; {1} < {3}{5}; ++{1}) {4}",
                                      loop.unroll > 1 ? fmt::format("TENSIR_UNROLL({}) ", loop.unroll) : "",
                                      variable(loop.counter), loop.begin, loop.end, braced(loop.body),
                                      loop.condition == lower::none ? "" : " && " + variable(loop.condition));
                 },
                 [&](const lower::If& choice) {
                   const std::string then_part =
                       fmt::format("if ({}) {}", variable(choice.condition), braced(choice.then_body));
                   return choice.else_body.empty() ? then_part
                                                   : then_part + " else " + braced(choice.else_body);
                 },
                 [&](const lower::Section& section) {
                   return fmt::format("// {}\n{}{}", section.name, indent, braced(section.body));
                 },
                 [](const auto&) -> std::string {
                   throw std::logic_error("a task holds an op that is for vectors");
                 }},
      op.node);
}

std::string TaskWriter::statements(const lower::Block& block, int depth) {
  std::string text;
  for (const lower::Op& op : block)
    text += std::string(2 * static_cast<std::size_t>(depth), ' ') + statement(op, depth) + '\n';
  return text;
}

}  // namespace tensir::backends
