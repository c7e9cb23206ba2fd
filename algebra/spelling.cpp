#include "algebra/spelling.h"

namespace tensir::algebra {

std::string Spelling::of(const ir::Number& number) {
  return std::visit([](auto value) { return fmt::format("{}", value); }, number);
}

std::string Spelling::of(const Access& access) const {
  std::vector<std::string> modes;
  for (const Coordinate& coordinate : access.coordinates) {
    std::vector<std::string> parts;
    const auto add = [&](const std::string& variable, std::int64_t factor) {
      parts.push_back(factor == 1 ? variable : fmt::format("{}*{}", factor, variable));
    };
    for (const auto& term : coordinate.axes) add(axis_name(term.first), term.second);
    for (const auto& term : coordinate.scalars) add(buffers[term.first].name, term.second);
    if (coordinate.offset != 0 || parts.empty()) parts.push_back(std::to_string(coordinate.offset));
    modes.push_back(fmt::format("{}", fmt::join(parts, " + ")));
  }
  const std::string& name = buffers[access.buffer].name;
  return modes.empty() ? name : fmt::format("{}[{}]", name, fmt::join(modes, ", "));
}

std::string Spelling::of_scale(const Scale& scale) const {
  return std::visit([&](const auto& source) { return this->of(source); }, scale);
}

}  // namespace tensir::algebra
