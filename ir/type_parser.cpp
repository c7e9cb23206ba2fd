#include "ir/type_parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "ir/expression_parser.h"
#include "ir/type_rules.h"

namespace tensir::ir {
namespace {

// Reads "x16x8" from `text` and the tokens that follow, since white space may split a shape anywhere.
syntax::Shape parse_extents(Lexer& lexer, std::string_view text, Span first) {
  const auto more = [&] {
    while (text.empty() && (lexer.peek().kind == TokenKind::word || lexer.peek().kind == TokenKind::number)) {
      text = lexer.take().text;
    }
    return !text.empty();
  };
  syntax::Shape shape;
  while (more()) {
    const bool separated = text.starts_with('x');
    if (separated) text.remove_prefix(1);
    if (!more() && lexer.peek().starts_number()) {
      shape.extents.push_back(parse_number(lexer));
      continue;
    }
    if (separated && text.empty() && lexer.accept("?")) {
      shape.extents.push_back(literal_expression({std::int64_t{1}}, lexer.last()));
      shape.extents.back().text = "?";
      if (more())
        lexer.fail(shape.extents.back().span, "the character '?' stands only for the last extent of a memref",
                   "syntax.1");
      continue;
    }
    std::int64_t extent = 0;
    const auto parsed = std::from_chars(text.data(), text.data() + text.size(), extent);
    if (!separated || parsed.ec == std::errc::invalid_argument) {
      lexer.fail(lexer.since(first), "expected extents joined by 'x', as in f32x16x8", "syntax.5");
    }
    if (parsed.ec != std::errc{})
      lexer.fail(lexer.since(first), "an extent lies outside 64 bits", "syntax.3");
    text.remove_prefix(static_cast<std::size_t>(parsed.ptr - text.data()));
    shape.extents.push_back(literal_expression({extent}, lexer.last()));
  }
  shape.span = lexer.since(first);
  return shape;
}

// Empty if a parameter has a part in them.
std::optional<std::vector<std::int64_t>> literal_values(const std::vector<syntax::Expression>& numbers) {
  std::vector<std::int64_t> values;
  for (const syntax::Expression& number : numbers) {
    if (number.text.starts_with('$') || number.text.starts_with('(')) return std::nullopt;
    values.push_back(std::get<std::int64_t>(number.terms[0].literal.value));
  }
  return values;
}

std::string spell_numbers(const std::vector<syntax::Expression>& numbers, std::string_view separator) {
  std::string text;
  for (const syntax::Expression& number : numbers) text.append(text.empty() ? "" : separator) += number.text;
  return text;
}

bool has_idle_strides(const syntax::Type& type) {
  const auto extents = literal_values(type.shape.extents);
  const auto strides = type.strides ? literal_values(*type.strides) : std::nullopt;
  if (!type.shape.extents.empty() && type.shape.extents.back().text == "?") return false;
  if (!extents || !strides || extents->size() != strides->size() || check_extents(ScalarType::u8, *extents)) {
    return false;
  }
  return MemrefType{ScalarType::u8, *extents, *strides} == packed_memref(ScalarType::u8, *extents);
}

std::string spell_memref(const syntax::Type& type) {
  std::string text = fmt::format("memref<{}", type.name.text);
  if (!type.shape.extents.empty()) {
    const bool is_spaced = type.name.text.starts_with('$') || !literal_values(type.shape.extents);
    text += is_spaced ? " x " : type.name.text.starts_with('!') ? " x" : "x";
    text += spell_numbers(type.shape.extents, is_spaced ? " x " : "x");
  }
  if (!type.pattern.text.empty()) text += fmt::format(",csc<{}>", type.pattern.text);
  if (type.strides && !has_idle_strides(type)) text += ",strided<" + spell_numbers(*type.strides, ",") + ">";
  return text + ">";
}

void parse_memref_layout(Lexer& lexer, syntax::Type& type) {
  if (lexer.accept("strided")) {
    std::vector<syntax::Expression>& strides = type.strides.emplace();
    lexer.list("<", ">", [&] { strides.push_back(parse_integer(lexer, "a stride")); });
    return;
  }
  if (!lexer.accept("csc")) lexer.fail_expected("'strided' or 'csc'");
  lexer.expect("<");
  const Token name = lexer.expect(TokenKind::global, "the name of a pattern");
  type.pattern = {name.text, name.span};
  lexer.expect(">");
}

syntax::Type parse_memref(Lexer& lexer) {
  syntax::Type type{syntax::Type::Kind::memref};
  const Token head = lexer.peek();
  const std::string_view scalar = head.text.substr(0, head.text.find('x'));
  type.name =
      scalar_type_named(scalar) ? syntax::Name{scalar, lexer.take().span} : parse_scalar_type_name(lexer);
  type.shape = parse_extents(lexer, head.text.substr(type.name.text.size()), head.span);
  if (lexer.accept(",")) parse_memref_layout(lexer, type);
  type.text = spell_memref(type);
  return type;
}

syntax::Type parse_group(Lexer& lexer) {
  // Refused before it is read, so that types cannot nest without bound.
  if (lexer.at("group")) lexer.fail(lexer.peek().span, "a group holds memrefs, not groups", "type.6");
  syntax::Type type{syntax::Type::Kind::group};
  type.item = std::make_shared<const syntax::Type>(parse_type(lexer));
  lexer.expect(",");
  type.text = fmt::format("group<{},{}", type.item->text, lexer.peek().text);
  if (lexer.accept("distance")) {
    type.layout = GroupLayout::distance;
  } else if (lexer.accept("interleaved")) {
    type.layout = GroupLayout::interleaved;
  } else if (!lexer.accept("pointers")) {
    lexer.fail_expected("'pointers', 'distance' or 'interleaved'");
  }
  const bool has_distance = type.layout == GroupLayout::distance && lexer.at("<");
  if (has_distance || type.layout == GroupLayout::interleaved) {
    lexer.expect("<");
    type.layout_number = parse_integer(lexer, has_distance ? "a distance" : "a block's width");
    lexer.expect(">");
    type.text += "<" + type.layout_number->text + ">";
  }
  type.text += ">";
  return type;
}

}  // namespace

bool starts_type(const Token& token) {
  return token.kind == TokenKind::alias || token.kind == TokenKind::parameter || token.text == "memref" ||
         token.text == "group" || scalar_type_named(token.text).has_value();
}

syntax::Type parse_type(Lexer& lexer) {
  const Token first = lexer.peek();
  if (!starts_type(first)) lexer.fail_expected("a type");
  lexer.take();
  if (first.text != "memref" && first.text != "group") {
    return {.name = {first.text, first.span}, .text = std::string(first.text), .span = first.span};
  }
  lexer.expect("<");
  syntax::Type type = first.text == "group" ? parse_group(lexer) : parse_memref(lexer);
  lexer.expect(">");
  type.span = lexer.since(first.span);
  return type;
}

syntax::Shape parse_pattern_shape(Lexer& lexer) {
  if (!lexer.peek().starts_number()) lexer.fail_expected("rows and columns, as in 9x9");
  syntax::Shape shape = parse_extents(lexer, "x", lexer.peek().span);
  if (shape.extents.size() != 2) lexer.fail(shape.span, "a pattern has two extents, as in 9x9", "syntax.5");
  return shape;
}

std::string to_string(const syntax::Shape& shape) {
  return spell_numbers(shape.extents, literal_values(shape.extents) ? "x" : " x ");
}

}  // namespace tensir::ir
