#include "ir/lexer.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/literal.h"

namespace tensir::ir {
namespace {

bool is_among(char c, std::string_view characters) { return characters.find(c) != std::string_view::npos; }
bool continues_name(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

bool is_name(std::string_view name) {
  return !name.empty() && (is_letter(name.front()) || std::ranges::all_of(name, is_digit));
}

std::string no_name(const Token& token) {
  return in_quotes(token.text) + " is not a name: use digits alone, or start with a letter";
}

}  // namespace

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

Lexer::Lexer(const Source& source) : source_(source) {}

void Lexer::skip_space() {
  const std::string& text = source_.text;
  while (true) {
    while (is_among(current(), " \t\r\n\f\v")) ++position_;
    if (current() != ';') return;
    const std::uint32_t begin = position_;
    while (position_ < text.size() && !is_among(current(), "\r\n")) ++position_;
    comments_.push_back({begin, position_});
  }
}

void Lexer::skip_name() {
  while (continues_name(current())) ++position_;
}

void Lexer::skip_number() {
  ++position_;
  while (continues_name(current()) || current() == '.' ||
         (is_among(current(), "+-") && is_among(source_.text[position_ - 1], "eEpP"))) {
    ++position_;
  }
}

void Lexer::skip_string() {
  const std::uint32_t begin = position_++;
  while (current() != '"') {
    if (current() == '\0' || is_among(current(), "\r\n")) {
      fail({begin, position_}, "this string has no closing quote on its line", "syntax.4");
    }
    ++position_;
  }
  ++position_;
}

// A sign belongs to the number that follows it at once.
bool Lexer::at_number() const {
  const std::string_view rest = std::string_view(source_.text).substr(position_);
  if (!is_among(rest[0], "+-")) return is_digit(rest[0]) || rest[0] == '.';
  const char next = source_.text[position_ + 1];
  return is_digit(next) || next == '.' || rest.substr(1, 3) == "inf" || rest.substr(1, 3) == "nan";
}

Token Lexer::scan() {
  skip_space();
  if (position_ == source_.text.size()) {
    const std::uint32_t end = ahead_.empty() ? last_.end : ahead_.back().span.end;
    return {TokenKind::end, {}, {end, end}};
  }
  const std::uint32_t begin = position_;
  const char first = current();
  const auto token = [&](TokenKind kind) {
    return Token{kind, std::string_view(source_.text).substr(begin, position_ - begin), {begin, position_}};
  };
  if (is_letter(first)) {
    skip_name();
    return token(TokenKind::word);
  }
  if (at_number()) {
    skip_number();
    return token(TokenKind::number);
  }
  if (first == '"') {
    skip_string();
    return token(TokenKind::string);
  }
  ++position_;
  if (is_among(first, "%@$") || (first == '!' && continues_name(current()))) {
    skip_name();
    const Token name = token(first == '%'   ? TokenKind::local
                             : first == '@' ? TokenKind::global
                             : first == '$' ? TokenKind::parameter
                                            : TokenKind::alias);
    if (!is_name(name.text.substr(1))) fail(name.span, no_name(name), "syntax.2");
    return name;
  }
  if (is_among(first, "&|") && current() == first) {
    ++position_;
    return token(TokenKind::punctuation);
  }
  if (is_among(first, "{}[]()<>,:=_+-*/!?")) return token(TokenKind::punctuation);
  const std::string what =
      first > ' ' && first <= '~'
          ? fmt::format("character '{}'", first)
          : fmt::format("byte 0x{:02x}; outside comments and strings, a program is plain ASCII",
                        static_cast<unsigned char>(first));
  fail({begin, position_}, "unexpected " + what, "syntax.1");
}

Token Lexer::peek(std::size_t ahead) {
  while (ahead_.size() <= ahead) ahead_.push_back(scan());
  return ahead_[ahead];
}

Token Lexer::take() {
  const Token token = peek();
  ahead_.pop_front();
  last_ = token.span;
  return token;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  take();
  return true;
}

Token Lexer::expect(std::string_view text) {
  if (!at(text)) fail_expected(in_quotes(text));
  return take();
}

Token Lexer::expect(TokenKind kind, std::string_view what) {
  if (peek().kind != kind) fail_expected(what);
  return take();
}

Literal Lexer::literal() {
  if (!peek().starts_literal()) fail_expected("a number");
  const Token token = take();
  try {
    return parse_literal(token.text);
  } catch (const Error& error) {
    fail(token.span, error.what(), "syntax.3");
  }
}

void Lexer::split_operator() {
  const Token whole = peek();
  const std::uint32_t cut = whole.span.begin + 1;
  const TokenKind kind = is_letter(whole.text[1]) ? TokenKind::word : TokenKind::number;
  ahead_.front() = {kind, whole.text.substr(1), {cut, whole.span.end}};
  ahead_.push_front({TokenKind::punctuation, whole.text.substr(0, 1), {whole.span.begin, cut}});
}

void Lexer::fail(Span span, const std::string& message, std::string rule) const {
  throw Error(source_, span, message, std::move(rule));
}

void Lexer::fail_expected(std::string_view what) {
  const Token found = peek();
  if (found.text == "!") fail(found.span, no_name(found), "syntax.2");
  fail(found.span,
       fmt::format("expected {}, but found {}", what,
                   found.kind == TokenKind::end ? "the end of the file" : in_quotes(found.text)),
       "syntax.5");
}

}  // namespace tensir::ir
