#include "backends/device/task_writer.h"

#include <fmt/format.h>

#include <stdexcept>

#include "backends/c_interface.h"
#include "lower/vector/vector_walk.h"

namespace tensir::backends {

TaskWriter::TaskWriter(const lower::DeviceKernel& kernel, bool has_offsets)
    : kernel_(kernel), has_offsets_(has_offsets) {
  for (const lower::DeviceArray& array : kernel.arrays) spaces_[array.pointer] = array.space;
}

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

std::string TaskWriter::entry(ir::ScalarType type, const lower::Address& address, bool is_stable) const {
  const auto array = spaces_.find(address.pointer);
  const bool is_global = array == spaces_.end() || array->second == Space::workspace;
  // A compiler knows that a table is constant, and joins only plain loads of it.
  is_stable = is_stable && address.pointer >= lower::given::argument(0);
  const char* space =
      is_global ? (is_stable ? "STABLE" : "GLOBAL") : (array->second == Space::local ? "LOCAL" : "SCRATCH");
  return fmt::format("TENSIR_{}({}, {})", space, ir::name_of(type), spell(address));
}

std::string TaskWriter::statement(const lower::ItemPointer& pointer) const {
  const lower::Parameter& parameter = kernel_.parameters[pointer.argument];
  const auto& group = std::get<ir::GroupType>(parameter.type);
  const std::string start = variable(lower::given::argument(pointer.argument));
  const std::string name = variable(pointer.result);
  if (!holds_pointers(parameter))
    return fmt::format("char* {} = {};", name, address_of_item(group, start, spell(pointer.item)));
  const std::string offset =
      has_offsets_ ? fmt::format(" + {} * {}", c_offset(pointer.argument), ir::size_of(group.item.scalar))
                   : "";
  return fmt::format("char* {0} = (char*)(TENSIR_STABLE(u64, {1} + ({2}) * 8){3}); TENSIR_IS_GLOBAL({0});",
                     name, start, spell(pointer.item), offset);
}

std::string TaskWriter::value_of(const lower::Compute& compute) {
  using enum ir::ScalarOp;
  const VectorSpelling::Operands x{variable(compute.operands[0]), variable(compute.operands[1]),
                                   variable(compute.operands[2])};
  const ir::ScalarType type = compute.type.scalar;
  // No device has a rounding mode or traps, so `rint` serves for `nearbyint`, which SYCL lacks.
  const ir::ScalarOp op = compute.op == rem         ? fmod
                          : compute.op == abs       ? fabs
                          : compute.op == nearbyint ? rint
                                                    : compute.op;
  if (op == cast) return fmt::format("({}){}", ir::c_name_of(type), x[0]);
  // A device has the functions of <math.h>, but not the compiler's built-in ones.
  if (ir::is_float(type) && (ir::is_math_function(op) || op == fma) && op != fmin && op != fmax) {
    return fmt::format("TENSIR_MATH({}, {})({})", ir::name_of(op), type == ir::ScalarType::f32 ? "f" : "",
                       fmt::join(x.begin(), x.begin() + ir::arity_of(op), ", "));
  }
  return spelling_.compute(compute.op, compute.type, compute.type, x);
}

std::string TaskWriter::statement(const lower::Fold& fold) {
  folds_ = true;
  const ir::ScalarType type = fold.type.scalar;
  const std::string function =
      fmt::format("TensirDeviceFolds2::fold_{}<{}>", ir::name_of(fold.fold), ir::c_name_of(type));
  const std::string address = spell(fold.address);
  if (!fold.is_concurrent)
    return fmt::format("{0} = {1}({0}, {2});", entry(type, fold.address), function, variable(fold.value));
  if (fold.fold == ir::Fold::add && ir::is_float(type))
    return fmt::format("Atomics::add(({}*)({}), {});", ir::c_name_of(type), address, variable(fold.value));
  return fmt::format("TensirDeviceFolds2::atomically<Atomics, {}, {}>((char*)({}), {});", ir::c_name_of(type),
                     function, address, variable(fold.value));
}

std::string_view TaskWriter::definitions() const {
  constexpr std::string_view text =
#include "backends/device/folds.inc"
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
      Overloaded{
          [&](const lower::Load& load) {
            if (copied_.contains(load.result)) return std::string();
            return define(load.result, load.type, entry(load.type.scalar, load.address, load.stable));
          },
          [&](const lower::Store& store) {
            if (const auto source = copied_.find(store.value); source != copied_.end()) {
              return fmt::format("TENSIR_START_COPY({}, {}, {});", ir::name_of(store.type.scalar),
                                 spell(store.address), spell(*source->second));
            }
            return fmt::format("{} = {};", entry(store.type.scalar, store.address), variable(store.value));
          },
          [&](const lower::Constant& constant) {
            const ir::ScalarType type = constant.type.scalar;
            const ir::Number value = constant.values->front();
            const std::string text = fmt::format("({})({})", ir::c_name_of(type), literal(type, value));
            return define(constant.result, constant.type,
                          ir::is_float(type) && !ir::is_zero(value) ? "TENSIR_LITERAL(" + text + ")" : text);
          },
          [&](const lower::Compute& compute) {
            return define(compute.result, compute.type, value_of(compute));
          },
          [&](const lower::Fold& fold) { return statement(fold); },
          [&](const lower::Accumulate& add) {
            const std::string sum = variable(add.sum);
            if (add.replaces) return fmt::format("{} = {};", sum, variable(add.a));
            if (!ir::is_float(add.type.scalar)) {
              return fmt::format(
                  "{} = {};", sum,
                  spelling_.accumulate(add.type, sum, variable(add.a), variable(add.b), add.subtracts));
            }
            return fmt::format("{} {}= {}{};", sum, add.subtracts ? '-' : '+', variable(add.a),
                               add.b == lower::none ? "" : " * " + variable(add.b));
          },
          [&](const lower::ItemPointer& pointer) { return statement(pointer); },
          [&](const lower::Prefetch& prefetch) {
            return fmt::format("TENSIR_FETCH({});", spell(prefetch.address));
          },
          [&](const lower::For& loop) {
            return fmt::format("{0}for (int64_t {1} = {2}; {1} < {3}{5}; ++{1}) {4}",
                               loop.unroll > 1 || !has_local_array_
                                   ? fmt::format("TENSIR_UNROLL({}) ", std::max<std::int64_t>(loop.unroll, 1))
                                   : "",
                               variable(loop.counter), loop.begin, loop.end, braced(loop.body),
                               loop.condition == lower::none ? "" : " && " + variable(loop.condition));
          },
          [&](const lower::If& choice) {
            const std::string then_part =
                fmt::format("if ({}) {}", variable(choice.condition), braced(choice.then_body));
            return choice.else_body.empty() ? then_part : then_part + " else " + braced(choice.else_body);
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
  for (const lower::Op& op : block) {
    if (const std::string line = statement(op, depth); !line.empty())
      text += std::string(2 * static_cast<std::size_t>(depth), ' ') + line + '\n';
  }
  return text;
}

std::string TaskWriter::statements(const lower::Tasks& tasks, int depth) {
  copied_.clear();
  has_local_array_ = false;
  lower::for_each_op(tasks.body, [&](const lower::Op& op) {
    const auto* load = std::get_if<lower::Load>(&op.node);
    if (load == nullptr) return;
    const auto space = spaces_.find(load->address.pointer);
    has_local_array_ = has_local_array_ || (space != spaces_.end() && space->second == Space::local);
    if (tasks.is_asynchronous && ir::is_float(load->type.scalar)) copied_[load->result] = &load->address;
  });
  return statements(tasks.body, depth);
}

}  // namespace tensir::backends
