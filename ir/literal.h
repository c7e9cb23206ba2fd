// Numbers between their text and their value.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ir/instruction.h"

namespace tensir::ir {

// A number of the language. The Error says what is wrong, and has no place.
Literal parse_literal(std::string_view text);

// Empty for anything but an integer literal.
std::optional<std::int64_t> parse_whole_number(std::string_view text);

// Any spelling that strtod takes, as a float. Empty for other text, and for a number past the range of f64.
std::optional<Literal> parse_real(std::string_view text);

// Text that parses to the same value in every type.
std::string to_string(const Literal& literal);

bool fits(const Literal& literal, ScalarType type);
// Why it does not.
std::string misfit(const Literal& literal, ScalarType type);

}  // namespace tensir::ir
