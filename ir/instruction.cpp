#include "ir/instruction.h"

#include <algorithm>
#include <array>

namespace tensir::ir {
namespace {

// In the order of ScalarOp.
// clang-format off
constexpr auto op_names = std::to_array<std::string_view>({
  "add", "sub", "mul", "div", "rem", "neg", "abs", "min", "max", "fma",
  "cmp eq", "cmp ne", "cmp lt", "cmp le", "cmp gt", "cmp ge", "and", "or", "not", "select", "cast",
  "sqrt", "cbrt", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "logb",
  "sin", "cos", "tan", "asin", "acos", "atan",
  "sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "erf", "erfc", "tgamma", "lgamma",
  "floor", "ceil", "trunc", "round", "rint", "nearbyint", "fabs",
  "pow", "atan2", "hypot", "fmod", "remainder", "copysign", "fdim", "fmin", "fmax", "nextafter",
});
// clang-format on
static_assert(op_names.size() == static_cast<std::size_t>(ScalarOp::nextafter) + 1);

std::string spell(const Indices& indices) {
  if (indices.letters.empty()) return "_";
  std::string unmarked = indices.spelling;
  std::erase_if(unmarked, [](char c) { return c == '[' || c == ']' || c == '(' || c == ')'; });
  if (unmarked == indices.letters) return indices.spelling;
  std::string text;
  for (const char letter : indices.letters) {
    text += indices.looped.find(letter) == std::string::npos ? std::string{letter}
                                                             : std::string{'[', letter, ']'};
  }
  return text;
}

}  // namespace

std::string to_string(const IndexMap& map) {
  std::string text = "{";
  for (const Indices& input : map.inputs) text += spell(input) + (&input == &map.inputs.back() ? " " : ", ");
  text += "to " + spell(map.result);
  for (const Indices& result : map.more_results) text += ", " + spell(result);
  return text + "}";
}

std::string_view name_of(Fold fold) {
  constexpr std::array names{"add", "min", "max"};
  return names.at(static_cast<std::size_t>(fold));
}

std::string_view name_of(ScalarOp op) { return op_names.at(static_cast<std::size_t>(op)); }

std::optional<ScalarOp> scalar_op_named(std::string_view name) {
  const auto* const found = std::ranges::find(op_names, name);
  if (found == op_names.end()) return std::nullopt;
  return static_cast<ScalarOp>(found - op_names.begin());
}

int arity_of(ScalarOp op) {
  using enum ScalarOp;
  if (op == fma || op == select) return 3;
  if (op == neg || op == abs || op == logical_not || op == cast) return 1;
  return op >= sqrt && op <= fabs ? 1 : 2;
}

bool is_comparison(ScalarOp op) { return op >= ScalarOp::cmp_eq && op <= ScalarOp::cmp_ge; }
bool is_logical(ScalarOp op) { return op >= ScalarOp::logical_and && op <= ScalarOp::logical_not; }
bool is_math_function(ScalarOp op) { return op >= ScalarOp::sqrt; }

}  // namespace tensir::ir
