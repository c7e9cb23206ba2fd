#include "ir/expression_parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "ir/limits.h"
#include "ir/literal.h"

namespace tensir::ir {
namespace {

using TermKind = syntax::Term::Kind;

struct BinaryOperator {
  std::string_view text;
  ScalarOp op;
  int precedence;
};

constexpr int additive = 5;
constexpr auto binary_operators = std::to_array<BinaryOperator>({
    {"||", ScalarOp::logical_or, 1},
    {"&&", ScalarOp::logical_and, 2},
    {"==", ScalarOp::cmp_eq, 3},
    {"!=", ScalarOp::cmp_ne, 3},
    {"<=", ScalarOp::cmp_le, 4},
    {">=", ScalarOp::cmp_ge, 4},
    {"<", ScalarOp::cmp_lt, 4},
    {">", ScalarOp::cmp_gt, 4},
    {"+", ScalarOp::add, additive},
    {"-", ScalarOp::sub, additive},
    {"*", ScalarOp::mul, additive + 1},
    {"/", ScalarOp::div, additive + 1},
});

bool is_whole_arithmetic(const syntax::Term& term) {
  using enum ScalarOp;
  if (term.kind == TermKind::literal) return std::holds_alternative<std::int64_t>(term.literal.value);
  const bool is_operator =
      term.op == add || term.op == sub || term.op == mul || term.op == div || term.op == neg;
  return term.kind == TermKind::parameter || (term.kind == TermKind::operation && is_operator);
}

bool starts_with_sign(const Token& token) {
  return token.text.starts_with('+') || token.text.starts_with('-');
}

class ExpressionParser {
 public:
  explicit ExpressionParser(Lexer& lexer) : lexer_(lexer) { result_.span = lexer.peek().span; }

  syntax::Expression finish() {
    result_.span = lexer_.since(result_.span);
    return std::move(result_);
  }

  // Operators of one precedence are read by the loop, so only nesting takes stack.
  void binary(int least_precedence) {
    const Span first = lexer_.peek().span;
    unary();
    for (const BinaryOperator* next = next_operator();
         next != nullptr && next->precedence >= least_precedence; next = next_operator()) {
      if (lexer_.take().text != next->text) lexer_.take();
      result_.text += fmt::format(" {} ", next->text);
      binary(next->precedence + 1);
      operation(next->op, 2, first);
    }
  }

  void whole_arithmetic() {
    const bool was_whole = std::exchange(is_whole_, true);
    binary(additive);
    is_whole_ = was_whole;
  }

  void operand() {
    if (lexer_.peek().kind == TokenKind::local || lexer_.peek().kind == TokenKind::global) return leaf();
    if (!lexer_.peek().starts_number()) lexer_.fail_expected("an operand");
    number();
  }

  void number() {
    if (!lexer_.peek().starts_number()) lexer_.fail_expected("a number");
    if (lexer_.at("(")) return parenthesized([&] { whole_arithmetic(); });
    const bool is_parameter = lexer_.peek().kind == TokenKind::parameter;
    leaf();
    if (is_parameter && (lexer_.at("*") || lexer_.at("/") || starts_with_sign(lexer_.peek()))) {
      lexer_.fail(lexer_.peek().span, "arithmetic stands in parentheses here, as in ($N + 1)", "syntax.5");
    }
  }

  void scalar_instruction() {
    const Token word = lexer_.take();
    const ScalarOp op = operation_named(word);
    if (is_comparison(op)) lexer_.accept(",");
    if (lexer_.at("{")) {
      lexer_.fail(word.span,
                  "an instruction with an index map writes to its last operand, and has no '%name ='",
                  "syntax.5");
    }
    result_.text += fmt::format("{} ", name_of(op));
    std::uint32_t arity = 0;
    do {
      if (arity++ > 0) result_.text += ", ";
      operand();
    } while (lexer_.accept(","));
    operation(op, arity, word.span);
  }

 private:
  // The lexer leaves `>=` as two tokens, since a type may end there, and takes `-1` for one.
  const BinaryOperator* next_operator() {
    if (lexer_.peek().kind == TokenKind::number && starts_with_sign(lexer_.peek())) lexer_.split_operator();
    const Token token = lexer_.peek();
    if (token.kind != TokenKind::punctuation) return nullptr;
    const bool has_equals = lexer_.peek(1).text == "=" && lexer_.peek(1).span.begin == token.span.end;
    const std::string text = std::string(token.text) + (has_equals ? "=" : "");
    const auto* const found = std::ranges::find(binary_operators, text, &BinaryOperator::text);
    return found == binary_operators.end() ? nullptr : found;
  }

  template <class Read>
  void nested(const Read& read) {
    if (++depth_ > limits::expression_nesting) {
      lexer_.fail(lexer_.last(),
                  fmt::format("this expression nests past the limit of {}", limits::expression_nesting),
                  "limit.7");
    }
    read();
    --depth_;
  }

  template <class Read>
  void parenthesized(const Read& read) {
    result_.text += lexer_.expect("(").text;
    nested(read);
    result_.text += lexer_.expect(")").text;
  }

  void operation(ScalarOp op, std::uint32_t arity, Span first) {
    result_.terms.push_back({TermKind::operation, op, is_whole_, arity, lexer_.since(first)});
  }

  void leaf() {
    const Token token = lexer_.peek();
    syntax::Term term{.is_whole = is_whole_, .span = token.span};
    if (token.starts_literal()) {
      term.literal = lexer_.literal();
      result_.text += to_string(term.literal);
    } else {
      term.kind = token.kind == TokenKind::local    ? TermKind::local
                  : token.kind == TokenKind::global ? TermKind::global
                                                    : TermKind::parameter;
      term.name = {token.text, token.span};
      result_.text += lexer_.take().text;
    }
    if (is_whole_ && !is_whole_arithmetic(term)) {
      lexer_.fail(token.span, "expected a whole number or a parameter, but found " + in_quotes(token.text),
                  "syntax.5");
    }
    result_.terms.push_back(term);
  }

  void unary() {
    if (!is_whole_ && lexer_.peek().kind == TokenKind::alias) lexer_.split_operator();
    const Token first = lexer_.peek();
    if (first.text != "-" && (is_whole_ || first.text != "!")) return primary();
    lexer_.take();
    const std::size_t text_before = result_.text.size();
    result_.text += first.text;
    nested([&] { unary(); });
    syntax::Term& last = result_.terms.back();
    if (first.text == "!") return operation(ScalarOp::logical_not, 1, first.span);
    if (last.kind != TermKind::literal || result_.text.back() == ')') {
      return operation(ScalarOp::neg, 1, first.span);
    }
    // `- 2` is the literal that it prints as.
    std::visit([](auto& value) { value = -value; }, last.literal.value);
    last.literal = parse_literal(to_string(last.literal));
    last.span = lexer_.since(first.span);
    result_.text.replace(text_before, std::string::npos, to_string(last.literal));
  }

  void primary() {
    const Token token = lexer_.peek();
    if (token.text == "(") return group();
    if (token.starts_number() || token.kind == TokenKind::local || token.kind == TokenKind::global) {
      return leaf();
    }
    if (is_whole_) lexer_.fail_expected("a whole number or a parameter");
    if (token.kind != TokenKind::word) lexer_.fail_expected("an operand");
    function();
  }

  // Parentheses with a parameter and nothing but whole numbers are one number, here as anywhere.
  void group() {
    const std::size_t first = result_.terms.size();
    const std::size_t functions_before = functions_;
    parenthesized([&] { binary(is_whole_ ? additive : 1); });
    const auto terms = std::span(result_.terms).subspan(first);
    if (functions_ == functions_before && std::ranges::all_of(terms, is_whole_arithmetic) &&
        std::ranges::count(terms, TermKind::parameter, &syntax::Term::kind) > 0) {
      for (syntax::Term& term : terms) term.is_whole = true;
    }
  }

  void function() {
    const Token word = lexer_.take();
    const ScalarOp op = operation_named(word);
    ++functions_;
    result_.text += name_of(op);
    std::uint32_t arity = 0;
    syntax::Name target;
    parenthesized([&] {
      do {
        if (arity++ > 0) result_.text += ", ";
        binary(1);
      } while (op != ScalarOp::cast && lexer_.accept(","));
      if (op != ScalarOp::cast) return;
      if (!lexer_.accept("to") && !lexer_.accept(",")) lexer_.fail_expected("'to' and the result's type");
      target = parse_scalar_type_name(lexer_);
      result_.text += fmt::format(" to {}", target.text);
    });
    operation(op, arity, word.span);
    result_.terms.back().name = target;
  }

  ScalarOp operation_named(const Token& word) {
    if (word.text == "cmp") {
      const std::optional<ScalarOp> named = scalar_op_named("cmp " + std::string(lexer_.peek().text));
      if (!named) lexer_.fail_expected("one of eq, ne, lt, le, gt and ge");
      lexer_.take();
      return *named;
    }
    if (const std::optional<ScalarOp> named = scalar_op_named(word.text)) return *named;
    lexer_.fail(word.span, in_quotes(word.text) + " is not an instruction that gives a value", "syntax.5");
  }

  Lexer& lexer_;
  syntax::Expression result_;
  bool is_whole_ = false;
  int depth_ = 0;
  std::size_t functions_ = 0;  // read so far
};

template <class Read>
syntax::Expression read_with(Lexer& lexer, const Read& read) {
  ExpressionParser parser(lexer);
  read(parser);
  return parser.finish();
}

}  // namespace

syntax::Expression literal_expression(const Literal& literal, Span span) {
  return {{{.span = span, .literal = literal}}, to_string(literal), span};
}

syntax::Expression parse_number(Lexer& lexer) {
  return read_with(lexer, [](ExpressionParser& parser) { parser.number(); });
}

syntax::Expression parse_integer(Lexer& lexer, std::string_view what) {
  const Token first = lexer.peek();
  if (!first.starts_number()) lexer.fail_expected(what);
  syntax::Expression number = parse_number(lexer);
  if (is_whole_arithmetic(number.terms.front())) return number;
  lexer.fail(first.span, fmt::format("expected {}, an integer, but found {}", what, in_quotes(first.text)),
             "syntax.5");
}

syntax::Expression parse_whole_arithmetic(Lexer& lexer) {
  return read_with(lexer, [](ExpressionParser& parser) { parser.whole_arithmetic(); });
}

syntax::Expression parse_operand(Lexer& lexer) {
  return read_with(lexer, [](ExpressionParser& parser) { parser.operand(); });
}

syntax::Expression parse_expression(Lexer& lexer) {
  return read_with(lexer, [](ExpressionParser& parser) { parser.binary(1); });
}

// In `mul ($N + 1), %x` the parentheses are an operand; in `sqrt($N + 1)` and `sqrt (2) * %x` they are not.
bool at_scalar_instruction(Lexer& lexer) {
  if (lexer.peek().kind != TokenKind::word || lexer.peek().starts_literal()) return false;
  std::size_t ahead = lexer.at("cmp") ? 2 : 1;
  if (lexer.peek(ahead).text != "(") return true;
  if (lexer.peek(ahead).span.begin == lexer.peek(ahead - 1).span.end) return false;
  const auto starts_with_any = [&](std::string_view characters) {
    return lexer.peek(ahead).text.find_first_of(characters) == 0;
  };
  int open = 0;
  do {
    const Token token = lexer.peek(ahead);
    const bool is_whole = token.kind == TokenKind::number ? parse_whole_number(token.text).has_value()
                                                          : starts_with_any("$()+-*/");
    if (!is_whole || open > limits::expression_nesting) return false;
    open += static_cast<int>(token.text == "(") - static_cast<int>(token.text == ")");
    ++ahead;
  } while (open > 0);
  return !starts_with_any("+-*/<>=!&|");
}

syntax::Expression parse_scalar_instruction(Lexer& lexer) {
  return read_with(lexer, [](ExpressionParser& parser) { parser.scalar_instruction(); });
}

syntax::Name parse_scalar_type_name(Lexer& lexer) {
  const Token token = lexer.peek();
  if (token.kind != TokenKind::alias && token.kind != TokenKind::parameter &&
      !scalar_type_named(token.text)) {
    lexer.fail_expected("a scalar type (f32, f64, i8 to i64, u8 to u64)");
  }
  lexer.take();
  return {token.text, token.span};
}

}  // namespace tensir::ir
