#include "ir/unique_names.h"

#include <fmt/format.h>

#include "ir/lexer.h"

namespace tensir::ir {

std::string UniqueNames::make(std::string_view wish) {
  constexpr std::size_t longest = 100;  // names grow with each call within a call
  const std::string stem = fmt::format("{}{}", is_letter(wish.front()) ? "" : "v", wish.substr(0, longest));
  std::string name = stem;
  while (!counts_.emplace(name, 1).second) name = fmt::format("{}_{}", stem, ++counts_[stem]);
  return name;
}

}  // namespace tensir::ir
