#include "lower/order_text.h"

#include <algorithm>
#include <charconv>

#include "ir/limits.h"
#include "lower/steps/refusal.h"

namespace tensir::lower {
namespace {

constexpr int open_bracket = -1;
// Until the number of inputs is known, the results of pairs are counted from here.
constexpr int first_result = ir::limits::einsum_inputs;

}  // namespace

std::string brackets_of(const algebra::Pairs& pairs) {
  std::vector<std::string> operands;
  for (std::size_t input = 0; input <= pairs.size(); ++input) operands.push_back(std::to_string(input + 1));
  for (const auto& pair : pairs) {
    const std::string both = operands[pair.first] + " " + operands[pair.second];
    operands.push_back(&pair == &pairs.back() ? both : "(" + both + ")");
  }
  return operands.back();
}

algebra::Pairs pairs_in(std::string_view text) {
  algebra::Pairs pairs;
  std::vector<int> inputs;
  std::vector<int> waiting{open_bracket};
  const auto close_bracket = [&] {
    const auto open = std::find(waiting.rbegin(), waiting.rend(), open_bracket);
    if (open == waiting.rend()) refuse("a bracket is closed that was not opened");
    if (open - waiting.rbegin() == 2) {
      pairs.emplace_back(waiting.rbegin()[1], waiting.back());
      waiting.pop_back();
      waiting.back() = first_result + static_cast<int>(pairs.size()) - 1;
    } else if (open - waiting.rbegin() != 1) {
      refuse("put brackets around each two operands, as in 1 (2 3)");
    }
    waiting.erase(waiting.end() - 2);
  };
  for (const char *next = text.data(), *end = next + text.size(); next != end;) {
    if (*next == '(' || *next == ')' || *next == ' ') {
      if (*next == '(') waiting.push_back(open_bracket);
      if (*next++ == ')') close_bracket();
      continue;
    }
    int number = 0;
    next = std::from_chars(next, end, number).ptr;
    if (number < 1 || number > first_result) refuse("an input is a number from 1 to {}", first_result);
    if (std::ranges::count(inputs, number - 1) > 0) refuse("the input {} stands twice", number);
    waiting.push_back(inputs.emplace_back(number - 1));
  }
  close_bracket();
  if (waiting.size() != 1) refuse("the brackets do not match");
  const auto count = static_cast<int>(inputs.size());
  if (std::ranges::max(inputs) >= count) refuse("an input below {} is missing", std::ranges::max(inputs) + 1);
  for (auto& pair : pairs) {
    for (int* operand : {&pair.first, &pair.second})
      *operand -= *operand >= first_result ? first_result - count : 0;
  }
  return pairs;
}

}  // namespace tensir::lower
