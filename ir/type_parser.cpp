#include "ir/type_parser.h"

#include <fmt/format.h>

#include <charconv>

#include "ir/type_rules.h"

namespace tensir::ir {
namespace {

std::optional<ScalarType> scalar_named(std::string_view name) {
  for (int index = 0; index < static_cast<int>(ScalarType::truth); ++index) {
    if (name == name_of(static_cast<ScalarType>(index))) return static_cast<ScalarType>(index);
  }
  return std::nullopt;
}

// Reads "x16x8" from `text` and the tokens that follow, since white space may split a shape anywhere.
std::vector<std::int64_t> parse_extents(Lexer& lexer, std::string_view text, Span first) {
  const auto more = [&] {
    while (text.empty() && (lexer.peek().kind == TokenKind::word || lexer.peek().kind == TokenKind::number)) {
      text = lexer.take().text;
    }
    return !text.empty();
  };
  std::vector<std::int64_t> extents;
  while (more()) {
    const bool separated = text.starts_with('x');
    if (separated) text.remove_prefix(1);
    more();
    std::int64_t extent = 0;
    const auto parsed = std::from_chars(text.data(), text.data() + text.size(), extent);
    if (!separated || parsed.ec == std::errc::invalid_argument) {
      lexer.fail(lexer.since(first), "expected extents joined by 'x', as in f32x16x8", "syntax.5");
    }
    if (parsed.ec != std::errc{})
      lexer.fail(lexer.since(first), "an extent lies outside 64 bits", "syntax.3");
    text.remove_prefix(static_cast<std::size_t>(parsed.ptr - text.data()));
    extents.push_back(extent);
  }
  return extents;
}

class TypeParser {
 public:
  TypeParser(Lexer& lexer, const Globals& globals) : lexer_(lexer), globals_(globals) {}

  StatedType type() {
    const Token first = lexer_.peek();
    if (!starts_type(first)) lexer_.fail_expected("a type");
    lexer_.take();
    if (first.kind == TokenKind::alias) return {alias(first), std::string(first.text), first.span};
    if (const std::optional<ScalarType> scalar = scalar_named(first.text))
      return {*scalar, std::string(first.text), first.span};
    StatedType stated = first.text == "group" ? group() : memref(first.span);
    stated.span = lexer_.since(first.span);
    return stated;
  }

 private:
  void refuse(const std::optional<Violation>& violation, Span first) const {
    if (violation) lexer_.fail(lexer_.since(first), violation->message, violation->rule);
  }

  [[nodiscard]] const Type& alias(const Token& name) const {
    const auto found = globals_.aliases.find(name.text);
    if (found == globals_.aliases.end()) {
      lexer_.fail(name.span, fmt::format("the alias {} is not defined before this use", name.text), "name.1");
    }
    return found->second;
  }

  StatedType memref(Span first) {
    lexer_.expect("<");
    const Token head = lexer_.peek();
    const bool aliased = head.kind == TokenKind::alias;
    const std::string_view name = aliased ? head.text : head.text.substr(0, head.text.find('x'));
    std::optional<ScalarType> scalar = scalar_named(name);
    if (aliased && std::holds_alternative<ScalarType>(alias(head))) scalar = scalar_of(alias(head));
    if (!scalar) lexer_.fail_expected("a scalar type (f32, f64, i8 to i64, u8 to u64)");
    lexer_.take();
    std::vector<std::int64_t> extents = parse_extents(lexer_, head.text.substr(name.size()), head.span);
    refuse(check_extents(*scalar, extents), head.span);
    MemrefType type = packed_memref(*scalar, std::move(extents));
    if (lexer_.accept(",")) layout(type);
    lexer_.expect(">");
    refuse(check_type(type), first);

    std::string spelling = to_string(type);
    if (aliased) {
      spelling.replace(spelling.find('<') + 1, name_of(*scalar).size(),
                       std::string(name) + (type.extents.empty() ? "" : " "));
    }
    return {std::move(type), std::move(spelling)};
  }

  void layout(MemrefType& type) {
    if (lexer_.accept("strided")) {
      type.strides.clear();
      lexer_.list("<", ">", [&] { type.strides.push_back(lexer_.integer("a stride")); });
      return;
    }
    if (!lexer_.accept("csc")) lexer_.fail_expected("'strided' or 'csc'");
    lexer_.expect("<");
    const Token name = lexer_.expect(TokenKind::global, "the name of a pattern");
    const auto* pattern = std::get_if<std::shared_ptr<const Pattern>>(&globals_.look_up(lexer_, name));
    if (pattern == nullptr) lexer_.fail(name.span, fmt::format("{} is not a pattern", name.text), "name.4");
    type.pattern = *pattern;
    lexer_.expect(">");
  }

  StatedType group() {
    const Span first = lexer_.last();
    lexer_.expect("<");
    // Refused before it is read, so that types cannot nest without bound.
    if (lexer_.at("group")) lexer_.fail(lexer_.peek().span, "a group holds memrefs, not groups", "type.6");
    const StatedType item = type();
    if (!std::holds_alternative<MemrefType>(item.type)) {
      lexer_.fail(item.span, "a group holds memrefs, not " + to_string(item.type), "type.6");
    }
    GroupType result{std::get<MemrefType>(item.type)};
    lexer_.expect(",");
    std::string layout_spelling(lexer_.peek().text);
    if (!lexer_.accept("pointers")) {
      if (!lexer_.at("distance") && !lexer_.at("interleaved")) {
        lexer_.fail_expected("'pointers', 'distance' or 'interleaved'");
      }
      result.layout = lexer_.take().text == "distance" ? GroupLayout::distance : GroupLayout::interleaved;
      lexer_.expect("<");
      result.parameter =
          lexer_.integer(result.layout == GroupLayout::distance ? "a distance" : "a block's width");
      lexer_.expect(">");
      layout_spelling += fmt::format("<{}>", result.parameter);
    }
    lexer_.expect(">");
    refuse(check_type(result), first);
    return {std::move(result), fmt::format("group<{},{}>", item.spelling, layout_spelling)};
  }

  Lexer& lexer_;
  const Globals& globals_;
};

}  // namespace

const Globals::Meaning& Globals::look_up(const Lexer& lexer, const Token& name) const {
  const auto found = names.find(name.text);
  if (found == names.end())
    lexer.fail(name.span, fmt::format("{} is not defined before this use", name.text), "name.1");
  return found->second;
}

bool starts_type(const Token& token) {
  return token.kind == TokenKind::alias || token.text == "memref" || token.text == "group" ||
         scalar_named(token.text).has_value();
}

StatedType parse_type(Lexer& lexer, const Globals& globals) { return TypeParser(lexer, globals).type(); }

std::vector<std::int64_t> parse_pattern_shape(Lexer& lexer) {
  const Span first = lexer.peek().span;
  if (lexer.peek().kind != TokenKind::number) lexer.fail_expected("rows and columns, as in 9x9");
  std::vector<std::int64_t> extents = parse_extents(lexer, "x", first);
  if (extents.size() != 2) lexer.fail(lexer.since(first), "a pattern has two extents, as in 9x9", "syntax.5");
  if (const auto violation = check_extents(ScalarType::u8, extents)) {
    lexer.fail(lexer.since(first), violation->message, violation->rule);
  }
  return extents;
}

}  // namespace tensir::ir
