// Tokens, read on demand.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "ir/instruction.h"

namespace tensir::ir {

enum class TokenKind : std::uint8_t {
  end,
  word,
  number,
  local,
  global,
  alias,
  parameter,
  string,
  punctuation
};

struct Token {
  TokenKind kind = TokenKind::end;
  std::string_view text;  // with its sigil or quotes
  Span span;

  [[nodiscard]] std::string name() const { return std::string(text.substr(1)); }
  [[nodiscard]] bool starts_literal() const {
    return kind == TokenKind::number || text == "inf" || text == "nan";
  }
  // A literal, a parameter, or arithmetic in parentheses.
  [[nodiscard]] bool starts_number() const {
    return starts_literal() || kind == TokenKind::parameter || text == "(";
  }
};

// A number token is whatever looks like one, so that `16x8` is a token too; literal() judges it.
class Lexer {
 public:
  explicit Lexer(const Source& source);

  Token peek(std::size_t ahead = 0);
  Token take();
  bool at(std::string_view text) { return peek().text == text; }
  // A word followed by a colon is a label, whatever else it could be.
  bool at_keyword(std::string_view text) { return at(text) && peek(1).text != ":"; }
  bool accept(std::string_view text);
  Token expect(std::string_view text);
  Token expect(TokenKind kind, std::string_view what);
  Literal literal();
  // Makes two tokens of the next one, whose first character is an operator: `-1` in `%a -1`, or `!and`.
  void split_operator();

  // Calls `item` for each item of a comma-separated list, which may be empty.
  template <class Item>
  void list(std::string_view open, std::string_view close, Item item) {
    expect(open);
    if (accept(close)) return;
    do {
      item();
    } while (accept(","));
    if (!accept(close)) fail_expected("',' or " + in_quotes(close));
  }

  // From the start of `first` to the end of the last token taken.
  [[nodiscard]] Span since(Span first) const { return {first.begin, last_.end}; }
  [[nodiscard]] Span last() const { return last_; }
  [[nodiscard]] const std::vector<Span>& comments() const { return comments_; }

  [[noreturn]] void fail(Span span, const std::string& message, std::string rule) const;
  [[noreturn]] void fail_expected(std::string_view what);

 private:
  Token scan();
  void skip_space();
  void skip_name();
  void skip_number();
  void skip_string();
  [[nodiscard]] bool at_number() const;
  [[nodiscard]] char current() const { return source_.text[position_]; }

  const Source& source_;
  std::uint32_t position_ = 0;
  std::deque<Token> ahead_;
  Span last_;
  std::vector<Span> comments_;
};

bool is_letter(char c);
bool is_digit(char c);

}  // namespace tensir::ir
