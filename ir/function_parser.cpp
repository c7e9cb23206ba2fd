#include "ir/function_parser.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/limits.h"

namespace tensir::ir {

class FunctionParser::Scope {
 public:
  explicit Scope(FunctionParser& parser) : parser_(parser), outer_names_(parser.definitions_.size()) {
    if (parser.depth_++ > limits::nesting) {
      parser.lexer_.fail(parser.lexer_.peek().span,
                         fmt::format("regions nest past the limit of {}", limits::nesting), "limit.1");
    }
  }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() {
    --parser_.depth_;
    for (; parser_.definitions_.size() > outer_names_; parser_.definitions_.pop_back()) {
      parser_.visible_.erase(parser_.definitions_.back());
    }
  }

 private:
  FunctionParser& parser_;
  std::size_t outer_names_;
};

Function FunctionParser::parse(const Token& name) {
  function_.name = name.name();
  function_.span = name.span;
  if (!lexer_.at("(")) lexer_.fail_expected("'(' and the function's arguments");
  function_.body = region_with_parameters(nullptr);
  return std::move(function_);
}

StatedType FunctionParser::scalar_type() {
  StatedType stated = type();
  if (!std::holds_alternative<ScalarType>(stated.type)) {
    lexer_.fail(stated.span, "a scalar type is needed here, not " + to_string(stated.type), "type.9");
  }
  return stated;
}

ValueId FunctionParser::define(const Token& name, const StatedType& type) {
  const auto id = static_cast<ValueId>(function_.values.size());
  if (!visible_.emplace(name.text, id).second) {
    lexer_.fail(name.span, fmt::format("{} is already defined", name.text), "name.2");
  }
  definitions_.push_back(name.text);
  function_.values.push_back({name.name(), type.type, name.span, type.spelling});
  return id;
}

Operand FunctionParser::operand() {
  const Token token = lexer_.peek();
  if (token.starts_literal()) return {lexer_.literal(), token.span};
  if (token.kind == TokenKind::global) {
    const auto* constant = std::get_if<ConstantId>(&globals_.look_up(lexer_, lexer_.take()));
    if (constant == nullptr)
      lexer_.fail(token.span, fmt::format("{} is not a constant", token.text), "name.4");
    return {*constant, token.span};
  }
  lexer_.expect(TokenKind::local, "an operand");
  const auto found = visible_.find(token.text);
  if (found != visible_.end()) return {found->second, token.span};
  const bool was_defined = std::ranges::count(function_.values, token.name(), &Value::name) > 0;
  lexer_.fail(
      token.span,
      fmt::format("{} {}", token.text,
                  was_defined ? "is defined in a region that has ended" : "is not defined before this use"),
      "name.1");
}

Operand FunctionParser::index() {
  if (lexer_.peek().starts_literal()) return operand();
  if (!starts_type(lexer_.peek()))
    lexer_.fail_expected("an integer, or a value after its type, as in 'i32 %i'");
  StatedType stated = scalar_type();
  Operand result = operand();
  result.stated = std::move(stated);
  return result;
}

std::vector<Operand> FunctionParser::operands() {
  std::vector<Operand> result;
  do {
    result.push_back(operand());
  } while (lexer_.accept(","));
  return result;
}

void FunctionParser::state_type(Operand& operand) {
  if (!lexer_.accept(":")) lexer_.fail_expected("':' and the operand's type");
  operand.stated = type();
}

void FunctionParser::state_types(std::vector<Operand>& inputs, Operand& result) {
  if (!lexer_.accept(":")) lexer_.fail_expected("':' and the operands' types");
  for (Operand& input : inputs) {
    if (&input != &inputs.front() && !lexer_.accept(","))
      lexer_.fail_expected("',' and the next input's type");
    input.stated = type();
  }
  if (!lexer_.accept("to") && !inputs.empty()) lexer_.fail_expected("'to' and the result's type");
  result.stated = type();
}

std::vector<ValueId> FunctionParser::parameters() {
  std::vector<ValueId> result;
  lexer_.list("(", ")", [&] {
    const Token name = lexer_.expect(TokenKind::local, "a name such as %x");
    lexer_.expect(":");
    result.push_back(define(name, type()));
  });
  return result;
}

void FunctionParser::braces(Region& region, Operand* yielded) {
  const Span open = lexer_.expect("{").span;
  while (!lexer_.at("}") && !lexer_.at_keyword("yield")) region.instructions.push_back(instruction());
  if (yielded != nullptr) {
    if (!lexer_.accept("yield")) lexer_.fail_expected("'yield' at the end of the region of apply");
    region.yield_span = lexer_.last();
    *yielded = operand();
    if (lexer_.at(":")) state_type(*yielded);
  } else if (lexer_.at("yield")) {
    lexer_.fail(lexer_.peek().span, "yield stands only at the end of the region of apply", "syntax.5");
  }
  lexer_.expect("}");
  region.span = lexer_.since(open);
}

Region FunctionParser::plain_region() {
  const Scope scope(*this);
  Region region;
  braces(region, nullptr);
  return region;
}

Region FunctionParser::region_with_parameters(Operand* yielded) {
  const Scope scope(*this);
  Region region;
  if (!lexer_.at("{")) region.parameters = parameters();
  braces(region, yielded);
  return region;
}

For FunctionParser::loop() {
  const Scope scope(*this);
  For op;
  const StatedType counter = scalar_type();
  op.body.parameters.push_back(define(lexer_.expect(TokenKind::local, "the counter's name"), counter));
  lexer_.expect("=");
  op.begin = lexer_.integer("a constant bound");
  lexer_.expect("to");
  op.end = lexer_.integer("a constant bound");
  braces(op.body, nullptr);
  return op;
}

Instruction FunctionParser::instruction() {
  const Token first = lexer_.peek();
  std::string label;
  const bool could_be_label = first.kind == TokenKind::word ||
                              (first.kind == TokenKind::number && std::ranges::all_of(first.text, is_digit));
  if (could_be_label && lexer_.peek(1).text == ":") {
    if (!labels_.insert(first.text).second) {
      lexer_.fail(first.span,
                  fmt::format("the label {} is already used in @{}", in_quotes(first.text), function_.name),
                  "name.3");
    }
    label = lexer_.take().text;
    lexer_.take();
  }
  Operation operation = lexer_.peek().kind == TokenKind::local ? definition(lexer_.take()) : statement();
  return {std::move(operation), std::move(label), lexer_.since(first.span)};
}

}  // namespace tensir::ir
