#include "ir/function_parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "ir/expression_parser.h"
#include "ir/limits.h"
#include "ir/type_parser.h"

namespace tensir::ir {
namespace {

class FunctionParser {
 public:
  FunctionParser(Lexer& lexer, const TypeParameters& type_parameters, const Token& name)
      : lexer_(lexer), type_parameters_(type_parameters), name_(name) {}

  syntax::Function parse() {
    if (!lexer_.at("(")) lexer_.fail_expected("'(' and the function's arguments");
    syntax::Function function;
    parameters(function.body, Types::needed);
    braces(function.body, Yield::results);
    return function;
  }

 private:
  enum class Types : std::uint8_t { needed, optional };
  enum class Yield : std::uint8_t { none, entries, next_pass, results };

  syntax::Name local(std::string_view what) {
    const Token name = lexer_.expect(TokenKind::local, what);
    return {name.text, name.span};
  }

  syntax::OptionalType type() { return std::make_shared<const syntax::Type>(parse_type(lexer_)); }

  void parameters(syntax::Region& region, Types types) {
    std::vector<std::string> texts;
    const auto parameter = [&] {
      region.parameters.push_back({local("a name such as %x")});
      syntax::RegionParameter& added = region.parameters.back();
      texts.emplace_back(added.name.text);
      if (types == Types::optional && !lexer_.at(":")) return;
      lexer_.expect(":");
      added.type = type();
      texts.back() += ": " + added.type->text;
    };
    if (!lexer_.at("{")) lexer_.list("(", ")", parameter);
    region.opening = fmt::format(" ({})", fmt::join(texts, ", "));
  }

  void yielded(syntax::Region& region, Yield yield) {
    region.yield_span = lexer_.take().span;
    region.yield_text = "yield ";
    do {
      if (!region.yielded.empty()) region.yield_text += ", ";
      region.yielded.push_back({parse_expression(lexer_)});
      region.yield_text += region.yielded.back().value.text;
    } while (lexer_.accept(","));
    if (lexer_.accept(":")) yielded_types(region, yield);
    if (yield != Yield::next_pass || !lexer_.accept("until")) return;
    region.until = parse_expression(lexer_);
    region.yield_text += " until " + region.until->text;
  }

  void yielded_types(syntax::Region& region, Yield yield) {
    for (syntax::Operand& operand : region.yielded) {
      const bool is_first = &operand == &region.yielded.front();
      if (!is_first && !lexer_.accept(",")) lexer_.fail_expected("',' and the next result's type");
      operand.type = type();
      // In an instruction's region it only repeats the result's type.
      if (yield == Yield::results) region.yield_text += (is_first ? " : " : ", ") + operand.type->text;
    }
  }

  void braces(syntax::Region& region, Yield yield) {
    if (depth_++ > limits::nesting) {
      lexer_.fail(lexer_.peek().span, fmt::format("regions nest past the limit of {}", limits::nesting),
                  "limit.1");
    }
    const Span open = lexer_.expect("{").span;
    region.opening += " {";
    while (!lexer_.at("}") && !lexer_.at_keyword("yield")) instruction(region.instructions.emplace_back());
    if (lexer_.at("yield")) {
      if (yield == Yield::none) {
        lexer_.fail(lexer_.peek().span,
                    "yield stands only at the end of a function or of the region of apply or repeat",
                    "syntax.5");
      }
      yielded(region, yield);
    } else if (yield == Yield::entries || yield == Yield::next_pass) {
      lexer_.fail_expected(fmt::format("'yield' at the end of the region of {}",
                                       yield == Yield::entries ? "apply" : "repeat"));
    }
    lexer_.expect("}");
    region.span = lexer_.since(open);
    --depth_;
  }

  void clause(Clause clause, const Form& form, syntax::Instruction& read) {
    ClauseParser clauses(lexer_, type_parameters_, read);
    syntax::Region region;
    Yield yield = clause == Clause::scalar_function ? Yield::entries : Yield::none;
    switch (clause) {
      case Clause::passes:
        region.parameters = clauses.passes();
        yield = Yield::next_pass;
        break;
      case Clause::counter:
        region.parameters.push_back(clauses.counter());
        break;
      case Clause::else_region:
        if (!lexer_.at_keyword("else")) return;
        region.opening = fmt::format(" {}", lexer_.take().text);
        break;
      case Clause::function:
      case Clause::scalar_function:
        parameters(region, Types::optional);
        break;
      case Clause::region:
        break;
      default:
        return clauses.clause(clause, form);
    }
    braces(region, yield);
    read.regions.push_back(std::move(region));
  }

  void label(syntax::Instruction& read) {
    const Token first = lexer_.peek();
    const bool could_be_label = first.kind == TokenKind::word || (first.kind == TokenKind::number &&
                                                                  std::ranges::all_of(first.text, is_digit));
    if (!could_be_label || lexer_.peek(1).text != ":") return;
    if (!labels_.insert(first.text).second) {
      lexer_.fail(first.span,
                  fmt::format("the label {} is already used in {}", in_quotes(first.text), name_.text),
                  "name.3");
    }
    read.label = {first.text, first.span};
    read.text = fmt::format("{}: ", first.text);
    lexer_.take();
    lexer_.take();
  }

  void results(syntax::Instruction& read) {
    if (lexer_.peek().kind != TokenKind::local) return;
    do {
      if (!read.results.empty()) read.text += ", ";
      read.results.push_back(local("a name such as %x"));
      read.text += read.results.back().text;
    } while (lexer_.accept(","));
    lexer_.expect("=");
    read.text += " = ";
  }

  void operation(syntax::Instruction& read) {
    if (lexer_.accept("call")) return ClauseParser(lexer_, type_parameters_, read).call();
    const Token word = lexer_.peek();
    const Form* form = find_form(word.text);
    if (read.results.size() > 1 && (form == nullptr || form->gives != Form::Gives::values))
      lexer_.fail_expected("'call' or 'repeat', which alone give several values");
    const bool gives_value = form != nullptr && form->gives != Form::Gives::nothing;
    if (!read.results.empty() && !gives_value)
      return ClauseParser(lexer_, type_parameters_, read).expression();
    lexer_.expect(TokenKind::word, "an instruction or '}'");
    if (form == nullptr || (read.results.empty() && gives_value)) {
      lexer_.fail(word.span,
                  in_quotes(word.text) + " is not an instruction, or is one that needs '%name =' before it",
                  "syntax.5");
    }
    read.word = {word.text, word.span};
    read.text += word.text;
    for (const Clause next : form->clauses) clause(next, *form, read);
  }

  void instruction(syntax::Instruction& read) {
    const Span first = lexer_.peek().span;
    label(read);
    results(read);
    operation(read);
    read.span = lexer_.since(first);
  }

  Lexer& lexer_;
  const TypeParameters& type_parameters_;
  Token name_;
  std::unordered_set<std::string_view> labels_;
  int depth_ = 0;
};

}  // namespace

syntax::Function parse_function(Lexer& lexer, const TypeParameters& type_parameters, const Token& name) {
  return FunctionParser(lexer, type_parameters, name).parse();
}

}  // namespace tensir::ir
