#include "lower/vector/print_vector_form.h"

#include <fmt/format.h>

#include "lower/library/gemm_shape.h"
#include "lower/vector/vector_walk.h"

namespace tensir::lower {
namespace {

struct VectorPrinter {
  const Kernel& kernel;
  std::string text{};

  [[nodiscard]] std::string name(Var variable) const {
    constexpr std::array fixed{"workspace", "item", "lowest", "highest", "own"};
    if (variable < given::pool({})) return fixed.at(variable);
    if (variable < given::argument(0)) {
      return fmt::format("{}_pool", ir::name_of(static_cast<ir::ScalarType>(variable - given::pool({}))));
    }
    const int position = (variable - given::argument(0)) / 2;
    if (position >= std::ssize(kernel.parameters)) return fmt::format("v{}", variable);
    return "%" + kernel.parameters[position].name + (variable == given::block(position) ? ".block" : "");
  }

  [[nodiscard]] std::string spell(const Index& index) const {
    std::string sum = std::to_string(index.offset);
    for (const auto& term : index.terms) sum += fmt::format(" + {}*{}", term.second, name(term.first));
    return sum;
  }
  [[nodiscard]] std::string spell(const Address& address) const {
    return fmt::format("{}[{}]", name(address.pointer), spell(address.bytes));
  }
  static std::string spell(ValueType type) {
    return fmt::format("{}x{}", ir::name_of(type.scalar), type.lanes);
  }
  static std::string spell(const Lanes& lanes, ValueType type) {
    if (lanes.kind == Lanes::Kind::same) return ", broadcast";
    if (lanes.kind == Lanes::Kind::adjacent)
      return lanes.count == type.lanes ? "" : fmt::format(", {} lanes", lanes.count);
    std::string list = ", lanes at";
    for (const std::int64_t offset : lanes.offsets)
      list += offset == Lanes::absent ? " -" : fmt::format(" {}", offset);
    return list;
  }

  [[nodiscard]] std::string spell(const Gemm& gemm) const {
    const GemmShape& shape = *gemm.shape;
    const auto matrix = [&](Var pointer, GemmShape::Strides strides) {
      return fmt::format("{}<{},{}>", name(pointer), strides.row, strides.column);
    };
    const auto factor = [&](Var value, double literal) {
      return value == none ? fmt::to_string(literal) : name(value);
    };
    return fmt::format("gemm {} {}x{}x{}: {} = {} * {} * {} + {} * itself", ir::name_of(shape.scalar),
                       shape.rows, shape.columns, shape.depth, matrix(gemm.operands[2], shape.c),
                       factor(gemm.alpha, shape.alpha), matrix(gemm.operands[0], shape.a),
                       matrix(gemm.operands[1], shape.b), factor(gemm.beta, shape.beta));
  }

  [[nodiscard]] std::string line(const Op& op) const {
    return std::visit(
        Overloaded{
            [&](const Load& o) {
              return fmt::format("load {} {}{}", spell(o.type), spell(o.address), spell(o.lanes, o.type));
            },
            [&](const Store& o) {
              return fmt::format("store {} to {}{}", name(o.value), spell(o.address), spell(o.lanes, o.type));
            },
            [&](const Constant& o) {
              return std::visit([&](auto value) { return fmt::format("{} {}", spell(o.type), value); },
                                o.values->front());
            },
            [&](const Compute& o) {
              std::string call = fmt::format("{} {}", ir::name_of(o.op), spell(o.type));
              for_each_use(op, [&](Var operand) { call += " " + name(operand); });
              return call;
            },
            [&](const Fold& o) {
              return fmt::format("fold {} by {} into {}", name(o.value), ir::name_of(o.fold),
                                 spell(o.address));
            },
            [&](const Accumulate& o) {
              if (o.replaces) return fmt::format("{} = {}", name(o.sum), name(o.a));
              return fmt::format("{} {}= {}{}", name(o.sum), o.subtracts ? '-' : '+', name(o.a),
                                 o.b == none ? "" : " * " + name(o.b));
            },
            [&](const Shuffle& o) {
              return fmt::format("shuffle {} {} [{}]", name(o.a), name(o.b), fmt::join(o.picks, " "));
            },
            [&](const Pointer& o) { return "address of " + spell(o.address); },
            [&](const ItemPointer& o) {
              return fmt::format("item {} of {}", spell(o.item), name(given::argument(o.argument)));
            },
            [&](const Prefetch& o) { return "prefetch " + spell(o.address) + (o.into_l1 ? " into L1" : ""); },
            [&](const Gemm& o) { return spell(o); },
            [&](const For& o) {
              return fmt::format("{} from {} to {}{}", o.parallel ? "parallel" : "for", o.begin, o.end,
                                 o.condition == none ? "" : " while any " + name(o.condition));
            },
            [&](const If& o) { return "if " + name(o.condition); },
            [](const Section& o) {
              return o.name + (o.is_last ? ", at the end of a call:" : o.once ? ", once in a call:" : ":");
            }},
        op.node);
  }

  void print(const Block& block, std::size_t depth) {
    const std::string indent(2 * depth, ' ');
    for (const Op& op : block) {
      text += indent + (defined_by(op) != nullptr ? name(*defined_by(op)) + " = " : "") + line(op) + '\n';
      bool is_first = true;
      for_each_block(op, [&](const Block& inner) {
        if (!std::exchange(is_first, false) && !inner.empty()) text += indent + "else\n";
        print(inner, depth + 1);
      });
    }
  }
};

}  // namespace

std::string print_vector_form(const Kernel& kernel) {
  VectorPrinter printer{kernel,
                        fmt::format("@{}, {} items at a time, {} bytes of workspace\n", kernel.name,
                                    std::max<std::int64_t>(kernel.block_items, 1), kernel.workspace_bytes)};
  printer.print(kernel.body, 1);
  if (kernel.middle) {
    printer.text += "between the first and the last block\n";
    printer.print(kernel.middle->before, 1);
    printer.text += "  for each block\n";
    printer.print(kernel.middle->body, 2);
    printer.print(kernel.middle->after, 1);
  }
  return printer.text;
}

}  // namespace tensir::lower
