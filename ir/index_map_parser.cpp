#include "ir/index_map_parser.h"

#include <algorithm>
#include <span>

#include "ir/limits.h"

namespace tensir::ir {
namespace {

using Tokens = std::span<const Token>;

// The tokens up to the next comma or closing brace.
std::vector<Token> take_section(Lexer& lexer) {
  // Two lists with every letter in brackets of its own, and a `to`.
  constexpr std::size_t most_tokens = 6 * limits::order + 1;
  std::vector<Token> tokens;
  while (!lexer.at(",") && !lexer.at("}")) {
    const Token token = lexer.peek();
    if (token.kind == TokenKind::end) lexer.fail_expected("'}'");
    const bool letters = token.kind == TokenKind::word && std::ranges::all_of(token.text, is_letter);
    if (!letters && (token.kind != TokenKind::punctuation || token.text.find_first_of("[]()_") != 0)) {
      lexer.fail(token.span, "an index is one letter, and _ stands for none; found " + in_quotes(token.text),
                 "syntax.6");
    }
    if (tokens.size() == most_tokens)
      lexer.fail(token.span, "this index list is past the limit on modes", "limit.2");
    tokens.push_back(lexer.take());
  }
  return tokens;
}

Indices to_indices(const Lexer& lexer, Tokens tokens, Span following) {
  if (tokens.empty())
    lexer.fail(following, "an index list is missing here; write _ for no indices", "syntax.6");
  Indices indices;
  indices.span = {tokens.front().span.begin, tokens.back().span.end};
  const auto fail = [&](const std::string& message) { lexer.fail(indices.span, message, "syntax.6"); };
  char closing = 0;
  for (const Token& token : tokens) {
    const char first = token.text.front();
    if (token.kind == TokenKind::word) {
      indices.letters += token.text;
      if (closing == ']') indices.looped += token.text;
    } else if (first == '_') {
      if (tokens.size() > 1) fail("_ stands alone, for a list without indices");
    } else if (first == '[' || first == '(') {
      if (closing != 0) fail("brackets around indices do not nest");
      closing = first == '[' ? ']' : ')';
    } else {
      if (first != closing) fail(in_quotes(token.text) + " closes no bracket");
      if (!is_letter(indices.spelling.back())) fail("brackets need at least one index between them");
      closing = 0;
    }
    indices.spelling += token.text;
  }
  if (closing != 0) fail("a bracket is not closed");
  if (std::ssize(indices.letters) > limits::order) {
    lexer.fail(indices.span, "this index list is past the limit on modes", "limit.2");
  }
  return indices;
}

// `to` is also the two indices t and o. The separator is the likeliest one: with white space around it, and
// then with a list on each side.
std::optional<std::size_t> find_separator(Tokens tokens) {
  const auto spaced_before = [&](std::size_t at) {
    return static_cast<int>(at == 0 || tokens[at - 1].span.end < tokens[at].span.begin);
  };
  std::optional<std::size_t> best;
  int best_score = -1;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].text != "to") continue;
    const bool ends_list = at + 1 == tokens.size();
    const int score =
        ends_list ? 0 : 1 + static_cast<int>(at > 0) + 2 * (spaced_before(at) + spaced_before(at + 1));
    if (score > best_score) {
      best = at;
      best_score = score;
    }
  }
  return best;
}

}  // namespace

IndexMap parse_index_map(Lexer& lexer) {
  if (!lexer.accept("{")) lexer.fail_expected("an index map such as {ik, kj to ij}");
  std::vector<std::vector<Token>> sections;
  std::vector<Span> ends;
  do {
    sections.push_back(take_section(lexer));
    ends.push_back(lexer.peek().span);
  } while (lexer.accept(","));
  // A lone `to` after the separator's section is a result's two indices.
  std::size_t middle = sections.size() - 1;
  for (std::size_t at = 0; at < sections.size(); ++at) {
    const std::optional<std::size_t> found = find_separator(sections[at]);
    if (found && *found + 1 < sections[at].size()) middle = at;
  }
  IndexMap map;
  for (std::size_t at = 0; at < middle; ++at) map.inputs.push_back(to_indices(lexer, sections[at], ends[at]));
  const Tokens tokens(sections[middle]);
  const std::optional<std::size_t> separator = find_separator(tokens);
  if (!separator) lexer.fail_expected("'to' and the result's indices");
  if (*separator > 0 || !map.inputs.empty()) {
    map.inputs.push_back(to_indices(lexer, tokens.first(*separator), tokens[*separator].span));
  }
  map.result = to_indices(lexer, tokens.subspan(*separator + 1), ends[middle]);
  for (std::size_t at = middle + 1; at < sections.size(); ++at)
    map.more_results.push_back(to_indices(lexer, sections[at], ends[at]));
  lexer.take();
  return map;
}

}  // namespace tensir::ir
