// Accesses and formulas as text, for the printers of both forms.
#pragma once

#include <fmt/format.h>

#include <functional>

#include "algebra/storage.h"
#include "ir/overloaded.h"

namespace tensir::algebra {

struct Spelling {
  const std::vector<Buffer>& buffers;
  std::function<std::string(AxisId)> axis_name;

  [[nodiscard]] static std::string of(const ir::Number& number);
  [[nodiscard]] std::string of(const Access& access) const;
  [[nodiscard]] std::string of_scale(const Scale& scale) const;

  // A line for each value. `access_of` gives the access behind an input.
  template <class Input, class AccessOf>
  [[nodiscard]] std::vector<std::string> lines_of(const Formula<Input>& formula, const Access& result,
                                                  AccessOf access_of) const {
    std::vector<std::string> lines;
    for (const auto& value : formula.values) {
      const std::string source =
          std::visit(Overloaded{[](const ir::Number& number) { return of(number); },
                                [&](const Input& input) { return of(access_of(input)); },
                                [](const typename Formula<Input>::Operation& operation) {
                                  return fmt::format("{} ${}", ir::name_of(operation.op),
                                                     fmt::join(operation.operands, ", $"));
                                }},
                     value.source);
      const bool is_last = &value == &formula.values.back();
      lines.push_back(
          fmt::format("{} = {}", is_last ? of(result) : fmt::format("${}", lines.size()), source));
    }
    return lines;
  }
};

}  // namespace tensir::algebra
