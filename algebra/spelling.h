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
                                                  std::optional<ir::Fold> fold,
                                                  const std::vector<Access>& more_results,
                                                  AccessOf access_of) const {
    std::vector<std::string> lines;
    for (int n = 0; n < std::ssize(formula.values); ++n) {
      for (auto loop = formula.loops.rbegin(); loop != formula.loops.rend(); ++loop) {
        if (loop->end != n) continue;
        lines.push_back(fmt::format("repeat from ${} with ${}, {} times{}", loop->first,
                                    fmt::join(loop->next, ", $"), loop->passes,
                                    loop->until == none ? "" : fmt::format(" or until ${}", loop->until)));
      }
      const std::string source =
          std::visit(Overloaded{[](const ir::Number& number) { return of(number); },
                                [&](const Input& input) { return of(access_of(input)); },
                                [](const typename Formula<Input>::Operation& operation) {
                                  return fmt::format("{} ${}", ir::name_of(operation.op),
                                                     fmt::join(operation.operands, ", $"));
                                }},
                     formula.values[n].source);
      lines.push_back(n + 1 < std::ssize(formula.values)
                          ? fmt::format("${} = {}", n, source)
                          : fmt::format("{} {}= {}", of(result),
                                        !fold                   ? ""
                                        : fold == ir::Fold::add ? "+"
                                                                : ir::name_of(*fold),
                                        source));
    }
    for (std::size_t n = 0; n < more_results.size(); ++n)
      lines.push_back(fmt::format("{} = ${}", of(more_results[n]), formula.more_values[n]));
    return lines;
  }
};

}  // namespace tensir::algebra
