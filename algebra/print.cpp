#include "algebra/print.h"

#include "algebra/spelling.h"

namespace tensir::algebra {
namespace {

class Printer {
 public:
  explicit Printer(const Program& program) : program_(program) {}

  std::string print() {
    line("@" + program_.name);
    print(program_.body);
    return text_;
  }

 private:
  void line(const std::string& text) { text_ += std::string(2 * depth_, ' ') + text + '\n'; }

  void print(const Statements& statements) {
    ++depth_;
    for (const Statement& statement : statements)
      std::visit([&](const auto& node) { print(node); }, statement.node);
    --depth_;
  }

  static std::vector<std::string> lines_of(const Operation& operation, const Product& product,
                                           const Spelling& spelling) {
    const std::string result = spelling.of(operation.result.access);
    std::vector<std::string> factors;
    for (const Scale& scale : product.scales) factors.push_back(spelling.of_scale(scale));
    for (const Access& input : operation.inputs) factors.push_back(spelling.of(input));
    const std::vector<AxisId> kept = axes_of(operation.result.access);
    std::vector<std::string> summed;
    for (AxisId axis = 0; axis < std::ssize(operation.indices); ++axis) {
      if (!contains(kept, axis)) summed.push_back(operation.indices[axis].name);
    }
    const Scale& beta = operation.result.beta.value();
    return {fmt::format("{} {} {}{}", result,
                        is_literal(beta, 0)   ? "="
                        : is_literal(beta, 1) ? "+="
                                              : fmt::format("= {} * {} +", spelling.of_scale(beta), result),
                        summed.empty() ? "" : fmt::format("sum({}) ", fmt::join(summed, ", ")),
                        fmt::join(factors, " * "))};
  }

  static std::vector<std::string> lines_of(const Operation& operation, const Formula<InputId>& formula,
                                           const Spelling& spelling) {
    return spelling.lines_of(formula, operation.result.access, operation.result.fold, operation.more_results,
                             [&](InputId input) { return operation.inputs[static_cast<int>(input)]; });
  }

  void print(const Operation& operation) {
    std::vector<std::string> ranges;
    for (const Index& index : operation.indices)
      ranges.push_back(fmt::format(" {} < {}", index.name, index.extent));
    line(fmt::format("{}:{}", operation.name, fmt::join(ranges, ",")));
    const Spelling spelling{program_.buffers, [&](AxisId axis) { return operation.indices[axis].name; }};
    const auto lines =
        std::visit([&](const auto& body) { return lines_of(operation, body, spelling); }, operation.body);
    for (const std::string& text : lines) line("  " + text);
  }

  void print(const Repeat& repeat) {
    line(fmt::format("repeat {} from {} to {}", program_.buffers[repeat.counter].name, repeat.begin,
                     repeat.end));
    print(repeat.body);
  }

  void print(const Branch& branch) {
    line("if " + program_.buffers[branch.condition].name);
    print(branch.then_body);
    if (!branch.else_body.empty()) line("else");
    print(branch.else_body);
  }

  const Program& program_;
  std::string text_;
  std::size_t depth_ = 0;
};

}  // namespace

std::string print(const Program& program) { return Printer(program).print(); }

}  // namespace tensir::algebra
