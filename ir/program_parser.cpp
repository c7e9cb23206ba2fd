#include "ir/program_parser.h"

#include <fmt/format.h>

#include "ir/expression_parser.h"
#include "ir/files.h"
#include "ir/function_parser.h"
#include "ir/limits.h"
#include "ir/type_parser.h"

namespace tensir::ir {
namespace {

class ProgramParser {
 public:
  explicit ProgramParser(const std::shared_ptr<const Source>& source) : lexer_(*source), program_{source} {}

  syntax::Program parse() {
    while (lexer_.peek().kind != TokenKind::end) {
      const Span first = lexer_.peek().span;
      program_.declarations.push_back(declaration());
      program_.declarations.back().span = lexer_.since(first);
    }
    program_.comments = lexer_.comments();
    return std::move(program_);
  }

 private:
  syntax::Declaration declaration() {
    if (lexer_.peek().kind == TokenKind::alias) {
      const Token name = lexer_.take();
      lexer_.expect("=");
      return {{name.text, name.span}, syntax::Alias{parse_type(lexer_)}};
    }
    if (lexer_.accept("param")) {
      const Token name = lexer_.expect(TokenKind::parameter, "a name such as $N");
      return {{name.text, name.span}, parameter(name)};
    }
    if (!lexer_.at("pattern") && !lexer_.at("constant") && !lexer_.at("define")) {
      lexer_.fail_expected("'define', 'constant', 'pattern', 'param' or an alias such as !tile");
    }
    const std::string_view word = lexer_.take().text;
    const Token name = lexer_.expect(TokenKind::global, "a name such as @f");
    if (word == "pattern") return {{name.text, name.span}, pattern()};
    if (word == "constant") return {{name.text, name.span}, constant()};
    return {{name.text, name.span}, parse_function(lexer_, type_parameters_, name)};
  }

  syntax::Parameter parameter(const Token& name) {
    if (!lexer_.accept("=")) lexer_.fail_expected("'=' and the parameter's default");
    const Token first = lexer_.peek();
    if (first.kind == TokenKind::parameter ? !type_parameters_.contains(first.text) : !starts_type(first)) {
      return {parse_whole_arithmetic(lexer_)};
    }
    type_parameters_.insert(name.text);
    return {parse_type(lexer_)};
  }

  bool file(syntax::Data& data) {
    lexer_.expect("=");
    data.span = lexer_.peek().span;
    if (!lexer_.accept("file")) return false;
    const Token name = lexer_.expect(TokenKind::string, "a file's name in double quotes");
    data.file = {name.text.substr(1, name.text.size() - 2), name.span};
    return true;
  }

  static void add(syntax::Data& data, syntax::Expression number) {
    data.numbers.push_back(number.span);
    if (number.text.starts_with('$') || number.text.starts_with('(')) {
      data.formulas.emplace(data.numbers.size() - 1, std::move(number));
    }
  }

  syntax::Pattern pattern() {
    lexer_.expect(":");
    syntax::Pattern result{parse_pattern_shape(lexer_)};
    result.shape_text = to_string(result.shape);
    if (file(result.data)) return result;
    lexer_.list("[", "]", [&] {
      const Span first = lexer_.expect("(").span;
      add(result.data, parse_integer(lexer_, "a row"));
      lexer_.expect(",");
      add(result.data, parse_integer(lexer_, "a column"));
      lexer_.expect(")");
      result.entries.push_back(lexer_.since(first));
    });
    result.data.span = lexer_.since(result.data.span);
    return result;
  }

  syntax::Constant constant() {
    lexer_.expect(":");
    syntax::Constant result{parse_type(lexer_)};
    if (file(result.data)) return result;
    lexer_.list("[", "]", [&] {
      if (!lexer_.peek().starts_literal()) return add(result.data, parse_number(lexer_));
      lexer_.literal();
      result.data.numbers.push_back(lexer_.last());
    });
    result.data.span = lexer_.since(result.data.span);
    return result;
  }

  Lexer lexer_;
  syntax::Program program_;
  TypeParameters type_parameters_;
};

}  // namespace

syntax::Program parse_program(Source source) {
  if (std::ssize(source.text) > limits::program_bytes) {
    throw Error(
        fmt::format("cannot read {}: it is past the limit of {} bytes", source.path, limits::program_bytes));
  }
  source.text.erase(0, source.text.size() - without_byte_order_mark(source.text).size());
  return ProgramParser(std::make_shared<const Source>(std::move(source))).parse();
}

}  // namespace tensir::ir
