#include <fmt/format.h>

#include "ir/function_parser.h"
#include "ir/index_map_parser.h"

namespace tensir::ir {
namespace {

Operand take_last(std::vector<Operand>& operands) {
  Operand last = std::move(operands.back());
  operands.pop_back();
  return last;
}

}  // namespace

LinearUpdate FunctionParser::update(const Token& word, std::optional<std::size_t> input_count) {
  LinearUpdate op;
  op.map = parse_index_map(lexer_);
  lexer_.accept(",");
  const Span first = lexer_.peek().span;
  std::vector<Operand> given = operands();
  if (word.text == "axpby" && given.size() == 3) given.insert(given.begin() + 2, {Literal{}, word.span});
  if (input_count ? given.size() != *input_count + 3 : given.size() < 4) {
    const char* inputs = !input_count ? "its inputs" : *input_count == 1 ? "one input" : "two inputs";
    lexer_.fail(lexer_.since(first),
                fmt::format("{} takes alpha, {}, beta and a result, but has {} operands here", word.text,
                            inputs, given.size()),
                "syntax.5");
  }
  op.result = take_last(given);
  op.beta = take_last(given);
  op.alpha = std::move(given.front());
  op.inputs.assign(given.begin() + 1, given.end());
  state_types(op.inputs, op.result);
  if (lexer_.at_keyword("in")) {
    lexer_.take();
    StatedType precision = scalar_type();
    op.precision = scalar_of(precision.type);
    op.precision_spelling = std::move(precision.spelling);
  }
  return op;
}

template <class Application>
Application FunctionParser::application() {
  Application op;
  op.map = parse_index_map(lexer_);
  lexer_.accept(",");
  op.inputs = operands();
  op.result = take_last(op.inputs);
  // Without inputs, `{_ to ij}` is as good as `{to ij}`.
  if (op.inputs.empty() && op.map.inputs.size() == 1 && op.map.inputs[0].letters.empty())
    op.map.inputs.clear();
  state_types(op.inputs, op.result);
  if constexpr (std::is_same_v<Application, Apply>) {
    op.body = region_with_parameters(&op.yielded);
  } else {
    op.body = region_with_parameters(nullptr);
  }
  return op;
}

Tiling FunctionParser::tiling() {
  const auto integers = [&](std::string_view what) {
    std::vector<std::int64_t> values;
    lexer_.list("<", ">", [&] { values.push_back(lexer_.integer(what)); });
    return values;
  };
  Tiling result;
  const Span first = lexer_.expect("dims").span;
  result.dims = integers("a mode");
  lexer_.expect("tiles");
  result.tiles = integers("a tile's extent");
  if (lexer_.accept("outer")) result.outer = integers("a mode");
  result.span = lexer_.since(first);
  return result;
}

template <class Packing>
Packing FunctionParser::packing(Operand Packing::*source, Operand Packing::*result) {
  Packing op{tiling()};
  if constexpr (std::is_same_v<Packing, Pack>) {
    if (lexer_.accept("pad")) {
      lexer_.expect("<");
      const Span span = lexer_.peek().span;
      op.pad = Operand{lexer_.literal(), span};
      lexer_.expect(">");
    }
  }
  lexer_.accept(",");
  std::vector<Operand> input{operand()};
  lexer_.expect(",");
  op.*result = operand();
  state_types(input, op.*result);
  op.*source = take_last(input);
  return op;
}

If FunctionParser::branch() {
  If op{operand(), plain_region()};
  if (lexer_.at_keyword("else")) {
    lexer_.take();
    op.else_region = plain_region();
  }
  return op;
}

Operation FunctionParser::statement() {
  const Token word = lexer_.expect(TokenKind::word, "an instruction or '}'");
  const std::string_view text = word.text;
  if (text == "log") return Log{update(word, 2)};
  if (text == "product") return Product{update(word, 2)};
  if (text == "sum") return Sum{update(word, 1)};
  if (text == "axpby") return Axpby{update(word, 1)};
  if (text == "einsum") return Einsum{update(word, std::nullopt)};
  if (text == "apply") return application<Apply>();
  if (text == "apply_along_axis") return application<ApplyAlongAxis>();
  if (text == "pack") return packing(&Pack::plain, &Pack::tiled);
  if (text == "unpack") return packing(&Unpack::tiled, &Unpack::plain);
  if (text == "for") return loop();
  if (text == "if") return branch();
  if (text == "barrier") return Barrier{};
  if (text == "lifetime_stop") {
    LifetimeStop op{operand()};
    if (lexer_.at(":")) state_type(op.temporary);
    return op;
  }
  lexer_.fail(word.span, in_quotes(text) + " is not an instruction, or is one that needs '%name =' before it",
              "syntax.5");
}

GetWorkItem FunctionParser::get_work_item(const Token& name) {
  GetWorkItem op{{}, operand()};
  if (lexer_.accept(",")) {
    op.offset = index();
  } else if (lexer_.accept("at")) {
    op.item = index();
  }
  state_type(op.group);
  StatedType stated = op.group.stated.value();
  // For any other type, the verifier has the better message.
  if (const auto* group = std::get_if<GroupType>(&stated.type)) stated = {group->item};
  op.result = define(name, stated);
  return op;
}

Load FunctionParser::load(const Token& name) {
  Load op{{}, operand()};
  lexer_.list("[", "]", [&] { op.indices.push_back(index()); });
  state_type(op.memref);
  op.result = define(name, {scalar_of(op.memref.stated.value().type)});
  return op;
}

std::variant<Operand, Subview::Range> FunctionParser::slice() {
  const Token first = lexer_.peek();
  if (first.text != ":" && !(first.starts_literal() && lexer_.peek(1).text == ":")) return index();
  Subview::Range range;
  if (first.text != ":") range.begin = lexer_.integer("the start of a range");
  lexer_.expect(":");
  if (!lexer_.at(",") && !lexer_.at("]")) range.end = lexer_.integer("the constant end of a range");
  range.span = lexer_.since(first.span);
  return range;
}

template <class View>
View FunctionParser::finish_view(View view, const Token& name) {
  state_type(view.memref);
  if (!lexer_.accept("to")) lexer_.fail_expected("'to' and the view's type");
  view.type = type();
  view.result = define(name, view.type);
  return view;
}

Scalar FunctionParser::scalar(const Token& name) {
  const Token word = lexer_.expect(TokenKind::word, "an instruction");
  std::optional<ScalarOp> named = scalar_op_named(word.text);
  if (word.text == "cmp") {
    named = scalar_op_named("cmp " + std::string(lexer_.peek().text));
    if (!named) lexer_.fail_expected("one of eq, ne, lt, le, gt and ge");
    lexer_.take();
    lexer_.accept(",");
  }
  if (!named)
    lexer_.fail(word.span, in_quotes(word.text) + " is not an instruction that gives a value", "syntax.5");
  if (lexer_.at("{")) {
    lexer_.fail(word.span,
                "an instruction with an index map writes to its last operand, and has no '%name ='",
                "syntax.5");
  }
  Scalar op{{}, *named, operands(), ScalarType::truth};
  StatedType result{ScalarType::truth};
  if (!is_logical(op.op) || lexer_.at(":")) {
    if (!lexer_.accept(":")) lexer_.fail_expected("':' and the operands' type");
    const StatedType stated = scalar_type();
    op.type = scalar_of(stated.type);
    op.type_spelling = stated.spelling;
    if (!is_comparison(op.op)) result = stated;
  }
  if (op.op == ScalarOp::cast) {
    if (!lexer_.accept("to")) lexer_.fail_expected("'to' and the result's type");
    result = scalar_type();
  }
  op.result = define(name, result);
  return op;
}

Operation FunctionParser::definition(const Token& name) {
  lexer_.expect("=");
  if (lexer_.accept("alloca")) {
    lexer_.expect(":");
    StatedType stated = type();
    const ValueId result = define(name, stated);
    return Alloca{result, std::move(stated)};
  }
  if (lexer_.accept("get_work_item")) return get_work_item(name);
  if (lexer_.accept("load")) return load(name);
  if (lexer_.accept("subview")) {
    Subview op{{}, operand()};
    lexer_.list("[", "]", [&] { op.slices.push_back(slice()); });
    return finish_view(std::move(op), name);
  }
  if (lexer_.accept("reshape")) return finish_view(Reshape{{}, operand()}, name);
  if (lexer_.accept("permute")) {
    Permute op{{}, parse_index_map(lexer_)};
    lexer_.accept(",");
    op.memref = operand();
    return finish_view(std::move(op), name);
  }
  return scalar(name);
}

}  // namespace tensir::ir
