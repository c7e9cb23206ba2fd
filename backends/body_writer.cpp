#include "backends/body_writer.h"

#include <fmt/format.h>

#include "backends/c_interface.h"
#include "backends/library_calls.h"
#include "backends/threaded_entry.h"
#include "lower/vector/vector_walk.h"

namespace tensir::backends {

using lower::none;
using lower::Var;
namespace given = lower::given;

std::string BodyWriter::variable(Var variable) const {
  constexpr std::array fixed{"workspace", "item", "lowest", "highest", "own"};
  if (variable == given::own && !is_in_spread_loop_) variable = given::workspace;
  if (variable == none) return "";
  if (variable < given::pool({})) return fixed.at(variable);
  if (variable < given::argument(0)) {
    return fmt::format("{}_pool", ir::name_of(static_cast<ir::ScalarType>(variable - given::pool({}))));
  }
  const int position = (variable - given::argument(0)) / 2;
  if (position >= std::ssize(kernel_.parameters)) return fmt::format("v{}", variable);
  return fmt::format("{}{}", variable == given::block(position) ? "block" : "start", position);
}

std::string BodyWriter::definitions() {
  const std::string of_folds = folds_.definitions(spelling_);
  return spelling_.definitions() + of_folds + functions_;
}

std::string BodyWriter::item_address(int argument, const std::string& item) const {
  const auto& group = std::get<ir::GroupType>(kernel_.parameters[argument].type);
  const std::string start = variable(given::argument(argument));
  return address_of_item(group, start, item);
}

std::string BodyWriter::spell(const lower::Index& index) const {
  std::string sum;
  for (const auto& [term, factor] : index.terms) {
    sum += (sum.empty() ? "" : " + ") + variable(term) + (factor == 1 ? "" : fmt::format(" * {}", factor));
  }
  if (sum.empty()) return std::to_string(index.offset);
  return index.offset == 0 ? sum : fmt::format("{} + {}", sum, index.offset);
}

// One sum, so that no pointer on the way leaves the buffer.
std::string BodyWriter::spell(const lower::Address& address) const {
  return fmt::format(fmt::runtime(address.bytes.terms.empty() ? "{} + {}" : "{} + ({})"),
                     variable(address.pointer), spell(address.bytes));
}

std::string BodyWriter::define(Var result, lower::ValueType type, const std::string& value) {
  types_[result] = type;
  return fmt::format("{} {} = {};", spelling_.name(type), variable(result), value);
}

std::string BodyWriter::item_pointer(const lower::ItemPointer& pointer) {
  const std::string item = spell(pointer.item);
  switch (pointer.outside) {
    case lower::ItemPointer::Outside::allowed:
      return item_address(pointer.argument, item);
    case lower::ItemPointer::Outside::nearest:
      return item_address(pointer.argument,
                          fmt::format("{0} < lowest ? lowest : {0} > highest ? highest : {0}", item));
    case lower::ItemPointer::Outside::spare:
      break;
  }
  return fmt::format("{0} < lowest || {0} > highest ? workspace + {1} : {2}", item, pointer.spare,
                     item_address(pointer.argument, item));
}

BodyWriter::Captures BodyWriter::captures(const lower::Block& body, std::initializer_list<Var> known) {
  std::set<Var> captured;
  lower::for_each_op(body, [&](const lower::Op& op) {
    lower::for_each_use(op, [&](Var used) { captured.insert(used); });
    if (const auto* pointer = std::get_if<lower::ItemPointer>(&op.node)) {
      captured.insert({given::workspace, given::lowest, given::highest, given::argument(pointer->argument)});
    }
    if (std::holds_alternative<lower::Fold>(op.node)) captured.insert(given::workspace);
  });
  lower::for_each_op(body, [&](const lower::Op& op) {
    if (const Var* result = lower::defined_by(op)) captured.erase(*result);
  });
  for (const Var variable : known) captured.erase(variable);
  Captures found;
  if (!is_in_spread_loop_) {
    const bool needs_threads = has_spread_loop(body);
    if (needs_threads) found = {{"const TensirThreads* threads"}, {"threads"}};
    if (captured.erase(given::own) > 0 || needs_threads) captured.insert(given::workspace);
  }
  for (const Var used : captured) {
    const std::string type = types_.contains(used) ? spelling_.name(types_[used]) : "char*";
    found.arguments.push_back(variable(used));
    found.parameters.push_back(type + " " + variable(used));
  }
  return found;
}

std::string BodyWriter::outline(const lower::Section& section) {
  const Captures passed = captures(section.body);
  const std::string body = folds_.locals(section.body) + statements(section.body, 1);
  functions_ += fmt::format("\n// {}\nstatic __attribute__((noinline)) void section{}({}) {{\n{}}}\n",
                            section.name, ++outlined_, fmt::join(passed.parameters, ", "), body);
  return fmt::format("section{}({});  // {}", outlined_, fmt::join(passed.arguments, ", "), section.name);
}

// One thread and many run the same function, and so get the same bits.
std::string BodyWriter::spread(const lower::For& loop) {
  is_in_spread_loop_ = true;
  Captures passed = captures(loop.body, {loop.counter, given::own});
  const std::string body = statements(loop.body, 2);
  is_in_spread_loop_ = false;
  passed.parameters.insert(passed.parameters.begin(), "char* own, int64_t from, int64_t to");
  passed.arguments.insert(passed.arguments.begin(), "own, from, to");
  functions_ += fmt::format(R"(
static __attribute__((noinline)) void loop{0}({1}) {{
{6}  _Pragma("GCC unroll {2}") for (int64_t {3} = {4} + from; {3} < {4} + to; ++{3}) {{
{5}  }}
}}
)",
                            ++outlined_, fmt::join(passed.parameters, ", "), loop.unroll,
                            variable(loop.counter), loop.begin, body, folds_.locals(loop.body));
  return fmt::format(
      "spread(threads, {}, [=](int task, int64_t from, int64_t to) {{ char* own = {}; {} }});",
      lower::trips(loop), own_memory(kernel_),
      stack_.call("own", fmt::format("loop{}({})", outlined_, fmt::join(passed.arguments, ", "))));
}

std::string BodyWriter::statement(const lower::Op& op, int depth) {
  const std::string indent(2 * static_cast<std::size_t>(depth), ' ');
  const auto braced = [&](const lower::Block& block) {
    return "{\n" + statements(block, depth + 1) + indent + "}";
  };
  return std::visit(
      Overloaded{
          [&](const lower::Load& load) {
            const std::string value = spelling_.load(load.type, spell(load.address), load.lanes);
            return define(load.result, load.type, value) +
                   (load.kept ? spelling_.keep(load.type, variable(load.result)) : "");
          },
          [&](const lower::Store& store) {
            return spelling_.store(store.type, spell(store.address), store.lanes, variable(store.value));
          },
          [&](const lower::Constant& constant) {
            return define(constant.result, constant.type,
                          spelling_.constant(constant.type, constant.values->front()));
          },
          [&](const lower::Compute& compute) {
            const auto& x = compute.operands;
            return define(compute.result, compute.type,
                          spelling_.compute(compute.op, compute.type, types_.at(x[0]),
                                            {variable(x[0]), variable(x[1]), variable(x[2])}));
          },
          [&](const lower::Fold& fold) {
            return fold_statement(spelling_, fold, spell(fold.address), variable(fold.value));
          },
          [&](const lower::Accumulate& add) {
            if (add.replaces) return fmt::format("{} = {};", variable(add.sum), variable(add.a));
            return fmt::format("{} = {};", variable(add.sum),
                               spelling_.accumulate(add.type, variable(add.sum), variable(add.a),
                                                    variable(add.b), add.subtracts));
          },
          [&](const lower::Shuffle& shuffle) {
            return define(
                shuffle.result, shuffle.type,
                spelling_.shuffle(shuffle.type, variable(shuffle.a), variable(shuffle.b), shuffle.picks));
          },
          [&](const lower::Pointer& pointer) {
            const std::string name = variable(pointer.result);
            return fmt::format("char* {} = {};{}", name, spell(pointer.address),
                               pointer.pinned ? fmt::format(R"( __asm__("" : "+r"({}));)", name) : "");
          },
          [&](const lower::ItemPointer& pointer) {
            return fmt::format("char* {} = {};", variable(pointer.result), item_pointer(pointer));
          },
          [&](const lower::Prefetch& prefetch) {
            return fmt::format("__builtin_prefetch({}, 0, {});", spell(prefetch.address),
                               prefetch.into_l1 ? 3 : 2);
          },
          [&](const lower::Gemm& gemm) {
            const auto& x = gemm.operands;
            return library_call(*gemm.shape, {variable(x[0]), variable(x[1]), variable(x[2]),
                                              variable(gemm.alpha), variable(gemm.beta)});
          },
          [&](const lower::For& loop) {
            types_[loop.counter] = {};
            if (!is_in_spread_loop_ && is_spread(loop)) return spread(loop);
            if (loop.condition != none) {
              return fmt::format("for (int64_t {0} = {1}; {0} < {2} && {3}; ++{0}) {4}",
                                 variable(loop.counter), loop.begin, loop.end,
                                 spelling_.any(types_.at(loop.condition), variable(loop.condition)),
                                 braced(loop.body));
            }
            return fmt::format("_Pragma(\"GCC unroll {0}\") for (int64_t {1} = {2}; {1} < {3}; ++{1}) {4}",
                               loop.unroll, variable(loop.counter), loop.begin, loop.end, braced(loop.body));
          },
          [&](const lower::If& choice) {
            const std::string then_part =
                fmt::format("if ({}) {}", variable(choice.condition), braced(choice.then_body));
            return choice.else_body.empty() ? then_part : then_part + " else " + braced(choice.else_body);
          },
          [&](const lower::Section& section) {
            const std::string guard = section.is_last
                                          ? fmt::format("if (highest - item < {}) ", kernel_.block_items)
                                      : section.once ? "if (item <= lowest) "
                                                     : "";
            return section.outlined
                       ? guard + outline(section)
                       : fmt::format("// {}\n{}{}{}", section.name, indent, guard, braced(section.body));
          }},
      op.node);
}

std::string BodyWriter::statements(const lower::Block& block, int depth) {
  constexpr std::size_t ops_between_jumps = 160;
  const std::string indent(2 * static_cast<std::size_t>(depth), ' ');
  std::string text;
  for (std::size_t done = 0; done < block.size(); ++done) {
    if (done > 0 && done % ops_between_jumps == 0 && block.size() - done >= ops_between_jumps)
      text += indent + spelling_.jump() + '\n';
    text += indent + statement(block[done], depth) + '\n';
  }
  return text;
}

}  // namespace tensir::backends
