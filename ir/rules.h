// Every rule of the specification. An id never changes its meaning and is never used again.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace tensir::ir {

enum class RuleKind : std::uint8_t {
  malformed,  // breaking it makes a text that is no program
  invalid,    // breaking it makes a program that is refused
  meaning,    // says what a valid program computes
  fault,      // broken only while a program runs
};

struct Rule {
  std::string_view id;
  RuleKind kind = RuleKind::invalid;
  std::string_view summary;
};

std::span<const Rule> all_rules();
const Rule* find_rule(std::string_view id);  // null for an unknown id

}  // namespace tensir::ir
