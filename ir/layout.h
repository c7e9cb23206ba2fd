// What a source file holds beyond its meaning, for the printer.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/diagnostic.h"

namespace tensir::ir {

struct Declaration {
  enum class Kind : std::uint8_t { alias, pattern, constant, function };
  Kind kind = Kind::alias;
  std::size_t index = 0;  // into the module's list of that kind
  Span span;
  std::string alias;
  std::string type_spelling;                // of an alias or a constant
  std::optional<std::string> file;          // as written
  std::vector<Span> numbers;                // of a list; two for each entry of a pattern
  std::vector<std::uint32_t> entry_starts;  // of a pattern's list
};

struct Layout {
  std::vector<Declaration> declarations;
  std::vector<Span> comments;  // from the semicolon to the end of the line
};

}  // namespace tensir::ir
