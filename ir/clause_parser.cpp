#include "ir/clause_parser.h"

#include <fmt/format.h>

#include <utility>

#include "ir/expression_parser.h"
#include "ir/index_map_parser.h"
#include "ir/type_parser.h"

namespace tensir::ir {

syntax::OptionalType ClauseParser::type(std::string_view before) {
  auto result = std::make_shared<const syntax::Type>(parse_type(lexer_));
  read_.text.append(before) += result->text;
  return result;
}

void ClauseParser::operand() { add_operands({parse_operand(lexer_)}); }

std::vector<syntax::Expression> ClauseParser::operand_list() {
  std::vector<syntax::Expression> values;
  do {
    values.push_back(parse_operand(lexer_));
  } while (lexer_.accept(","));
  return values;
}

void ClauseParser::add_operands(std::vector<syntax::Expression> values) {
  read_.operands.reserve(read_.operands.size() + values.size());
  for (syntax::Expression& value : values) {
    read_.text.append(read_.operands.empty() ? " " : ", ") += value.text;
    read_.operands.push_back({std::move(value)});
  }
}

void ClauseParser::signature(std::size_t first_input, std::size_t input_count) {
  if (!lexer_.accept(":")) return;
  read_.text += " :";
  for (std::size_t input = 0; input < input_count; ++input) {
    if (input > 0 && !lexer_.accept(",")) lexer_.fail_expected("',' and the next input's type");
    read_.operands[first_input + input].type = type(input > 0 ? ", " : " ");
  }
  if (!lexer_.accept("to") && input_count > 0) lexer_.fail_expected("'to' and the result's type");
  const std::size_t results = std::min(1 + read_.map.more_results.size(), read_.operands.size());
  for (std::size_t left = results; left > 0; --left) {
    if (left < results && !lexer_.accept(",")) lexer_.fail_expected("',' and the next result's type");
    read_.operands[read_.operands.size() - left].type = type(left == results ? " to " : ", ");
  }
}

void ClauseParser::operands() {
  const Span first = lexer_.peek().span;
  std::vector<syntax::Expression> values = operand_list();
  const std::size_t results = 1 + read_.map.more_results.size();
  if (values.size() < results) {
    lexer_.fail(lexer_.since(first),
                fmt::format("the map has {} results, but the instruction has {}", results,
                            counted(values.size(), "operand", "operands")),
                "syntax.5");
  }
  // Without inputs, `{_ to ij}` is as good as `{to ij}`.
  std::vector<Indices>& inputs = read_.map.inputs;
  if (values.size() == results && inputs.size() == 1 && inputs[0].letters.empty()) {
    inputs.clear();
    read_.text.erase(read_.text.rfind("{_ ") + 1, 2);
  }
  add_operands(std::move(values));
  signature(0, read_.operands.size() - results);
}

void ClauseParser::fold() {
  for (const Fold fold : {Fold::add, Fold::min, Fold::max}) {
    if (!lexer_.accept(name_of(fold))) continue;
    read_.fold = fold;
    read_.text += fmt::format(" {}", name_of(fold));
    return;
  }
  lexer_.fail_expected("'add', 'min' or 'max'");
}

void ClauseParser::indexed_operand() {
  operand();
  if (!lexer_.accept("[")) lexer_.fail_expected("'[' and the memref of indices");
  read_.operands.push_back({parse_operand(lexer_)});
  read_.text += "[" + read_.operands.back().value.text + "]";
  lexer_.expect("]");
}

void ClauseParser::factors(const Form& form) {
  const Span first = lexer_.peek().span;
  std::vector<syntax::Expression> values = operand_list();
  if (form.beta_is_optional && values.size() == 3) {
    values.insert(values.begin() + 2, literal_expression({}, read_.word.span));
  }
  if (form.inputs ? values.size() != *form.inputs + 3 : values.size() < 4) {
    const char* inputs = !form.inputs ? "its inputs" : *form.inputs == 1 ? "one input" : "two inputs";
    lexer_.fail(lexer_.since(first),
                fmt::format("{} takes alpha, {}, beta and a result, but has {} operands here", form.word,
                            inputs, values.size()),
                "syntax.5");
  }
  add_operands(std::move(values));
  signature(1, read_.operands.size() - 3);
}

void ClauseParser::view_types(bool needs_result) {
  if (lexer_.accept(":")) read_.operands[0].type = type(" : ");
  if (lexer_.at_keyword("to")) {
    lexer_.take();
    read_.type = type(" to ");
  } else if (needs_result) {
    lexer_.fail_expected("'to' and the view's type");
  }
}

void ClauseParser::integers(std::string_view name, std::string_view what) {
  syntax::Attribute& attribute = read_.attributes[name];
  const Span first = lexer_.expect(name).span;
  std::vector<std::string> texts;
  lexer_.list("<", ">", [&] {
    attribute.operands.push_back({parse_integer(lexer_, what)});
    texts.push_back(attribute.operands.back().value.text);
  });
  attribute.span = lexer_.since(first);
  if (name != "outer" || !texts.empty()) read_.text += fmt::format(" {}<{}>", name, fmt::join(texts, ","));
}

void ClauseParser::pad() {
  if (!lexer_.accept("pad")) return;
  lexer_.expect("<");
  syntax::Expression value = parse_number(lexer_);
  lexer_.expect(">");
  read_.text += " pad<" + value.text + ">";
  read_.attributes["pad"].operands.push_back({std::move(value)});
}

void ClauseParser::item() {
  if (!lexer_.at(",") && !lexer_.at_keyword("at")) return;
  const bool is_offset = lexer_.take().text == ",";
  read_.text += is_offset ? ", " : " at ";
  read_.attributes[is_offset ? "offset" : "at"].operands.push_back(index());
}

syntax::Operand ClauseParser::index() {
  const Token first = lexer_.peek();
  syntax::Operand result;
  if (first.kind == TokenKind::parameter ? type_parameters_.contains(first.text) : starts_type(first)) {
    result.type = type("");
    read_.text += ' ';
  } else if (!first.starts_number() && first.kind != TokenKind::local) {
    lexer_.fail_expected("an integer or a value");
  }
  result.value = parse_operand(lexer_);
  read_.text += result.value.text;
  return result;
}

std::variant<syntax::Operand, syntax::Range> ClauseParser::slice() {
  const Token first = lexer_.peek();
  syntax::Range range;
  if (first.text != ":") {
    syntax::Operand single = index();
    if (!lexer_.at(":")) return single;
    if (single.type || !first.starts_number() ||
        std::holds_alternative<double>(single.value.terms[0].literal.value)) {
      lexer_.fail(lexer_.since(first.span),
                  "expected the constant start of a range, an integer, but found " + in_quotes(first.text),
                  "syntax.5");
    }
    range.begin = std::move(single.value);
  }
  read_.text += lexer_.take().text;
  if (!lexer_.at(",") && !lexer_.at("]")) {
    range.end = parse_integer(lexer_, "the constant end of a range");
    read_.text += range.end->text;
  }
  range.span = lexer_.since(first.span);
  return range;
}

void ClauseParser::subscripts(bool with_ranges) {
  read_.text += '[';
  lexer_.list("[", "]", [&] {
    if (!read_.subscripts.empty()) read_.text += ',';
    read_.subscripts.push_back(with_ranges ? slice() : index());
  });
  read_.text += ']';
}

void ClauseParser::clause(Clause clause, const Form& form) {
  switch (clause) {
    case Clause::map:
      read_.map = parse_index_map(lexer_);
      read_.text += " " + to_string(read_.map);
      return;
    case Clause::fold:
      return fold();
    case Clause::gathered:
      indexed_operand();
      lexer_.expect(",");
      operand();
      return signature(0, 2);
    case Clause::scattered:
      operand();
      lexer_.expect(",");
      indexed_operand();
      std::swap(read_.operands[1], read_.operands[2]);
      return signature(0, 2);
    case Clause::tiling:
      integers("dims", "a mode");
      integers("tiles", "a tile's extent");
      if (lexer_.at("outer")) integers("outer", "a mode");
      return;
    case Clause::pad:
      return pad();
    case Clause::comma:
      lexer_.accept(",");
      read_.text += ',';
      return;
    case Clause::operand:
      return operand();
    case Clause::two_operands:
      operand();
      lexer_.expect(",");
      operand();
      return signature(0, 1);
    case Clause::operands:
      return operands();
    case Clause::factors:
      return factors(form);
    case Clause::precision:
      if (!lexer_.at_keyword("in")) return;
      lexer_.take();
      read_.type = type(" in ");
      return;
    case Clause::item:
      return item();
    case Clause::indices:
    case Clause::slices:
      return subscripts(clause == Clause::slices);
    case Clause::operand_type:
      if (lexer_.accept(":")) read_.operands[0].type = type(" : ");
      return;
    case Clause::checked_type:
      if (lexer_.accept(":"))
        read_.operands[0].type = std::make_shared<const syntax::Type>(parse_type(lexer_));
      return;
    case Clause::view_types:
    case Clause::reshaped_types:
      return view_types(clause == Clause::reshaped_types);
    case Clause::new_type:
      lexer_.expect(":");
      read_.type = type(" : ");
      return;
    default:
      throw std::logic_error("this clause has a region");
  }
}

syntax::RegionParameter ClauseParser::counter() {
  syntax::OptionalType stated = type(" ");
  const Token name = lexer_.expect(TokenKind::local, "the counter's name");
  std::vector<syntax::Operand>& bounds = read_.attributes["bounds"].operands;
  for (const char* before : {"=", "to"}) {
    lexer_.expect(before);
    bounds.push_back({parse_integer(lexer_, "a constant bound")});
  }
  read_.text += fmt::format(" {} = {} to {}", name.text, bounds[0].value.text, bounds[1].value.text);
  return {{name.text, name.span}, std::move(stated)};
}

std::vector<syntax::RegionParameter> ClauseParser::passes() {
  syntax::Expression count = parse_integer(lexer_, "the number of passes");
  read_.text += " " + count.text + " (";
  read_.attributes["passes"].operands.push_back({std::move(count)});
  std::vector<syntax::RegionParameter> parameters;
  lexer_.list("(", ")", [&] {
    const Token name = lexer_.expect(TokenKind::local, "a name such as %x");
    read_.text.append(parameters.empty() ? "" : ", ") += name.text;
    parameters.push_back({{name.text, name.span}, lexer_.accept(":") ? type(": ") : nullptr});
    if (!lexer_.accept("=")) lexer_.fail_expected("'=' and the value that the first pass starts from");
    read_.operands.push_back({parse_expression(lexer_)});
    read_.text += " = " + read_.operands.back().value.text;
  });
  read_.text += ')';
  return parameters;
}

void ClauseParser::call() {
  const Token callee = lexer_.expect(TokenKind::global, "the name of a function");
  read_.kind = syntax::Instruction::Kind::call;
  read_.word = {callee.text, callee.span};
  read_.text += fmt::format("call {}(", callee.text);
  lexer_.list("(", ")", [&] {
    if (!read_.operands.empty()) read_.text += ", ";
    read_.operands.push_back({parse_operand(lexer_)});
    read_.text += read_.operands.back().value.text;
  });
  read_.text += ')';
}

void ClauseParser::expression() {
  const bool is_instruction = at_scalar_instruction(lexer_);
  read_.kind = syntax::Instruction::Kind::expression;
  read_.operands.push_back({is_instruction ? parse_scalar_instruction(lexer_) : parse_expression(lexer_)});
  syntax::Expression& value = read_.operands[0].value;
  read_.text += std::exchange(value.text, {});
  if (lexer_.accept(":")) read_.type = type(" : ");
  if (!is_instruction || value.terms.back().op != ScalarOp::cast) return;
  if (!lexer_.accept("to")) lexer_.fail_expected("'to' and the result's type");
  const syntax::OptionalType target = type(" to ");
  if (target->kind != syntax::Type::Kind::named) {
    lexer_.fail(target->span, "a scalar type is needed here, not " + target->text, "type.9");
  }
  value.terms.back().name = target->name;
}

}  // namespace tensir::ir
