// How a step's check says why the step is not legal.
#pragma once

#include <fmt/format.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <variant>

namespace tensir::lower {

// Ends a check, or the reading of a step. It is no failure of the compiler.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> reason, Args&&... args) {
  throw Refusal(fmt::format(reason, std::forward<Args>(args)...));
}

// Runs the check of the step's kind.
template <class Loops, class AnyStep>
std::optional<std::string> refusal_of(const Loops& loops, const AnyStep& step) try {
  std::visit([&](const auto& kind) { check(loops, kind); }, step.kind);
  return std::nullopt;
} catch (const Refusal& refusal) {
  return refusal.what();
}

}  // namespace tensir::lower
