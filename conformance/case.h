// Conformance cases, as docs/conformance.md describes them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/diagnostic.h"

namespace tensir::conformance {

enum class CaseKind : std::uint8_t { malformed, invalid, faulting, returning };

std::string_view name_of(CaseKind kind);

// Of the case file. The values stay text until the program says what type they have.
struct Word {
  std::string text;
  ir::Span span;
};

struct Values {
  Word argument;
  bool is_memory = false;  // the whole buffer, in place of the logical entries
  std::vector<Word> words;
};

// What the runner writes beside a case's own files.
inline constexpr std::string_view program_file = "program.tir";
inline constexpr std::string_view exact_program_file = "exact.tir";

struct Case {
  std::shared_ptr<const ir::Source> file;
  ir::Span span;  // of the name
  CaseKind kind = CaseKind::returning;
  std::string name;
  std::vector<std::string> rules;
  std::string program;
  std::map<std::string, std::string> files;

  std::optional<std::int64_t> line;
  std::vector<std::string> says;

  std::string function;
  std::int64_t items = 1;
  std::map<std::string, std::int64_t> items_of;
  std::int64_t first = 0;
  std::optional<std::int64_t> count;
  std::int64_t skip = 0;
  std::vector<Values> given;
  std::vector<Values> aliases;
  std::vector<Values> expected;
};

// Throws an ir::Error at the first mistake; citing no rule, or an unknown one, is a mistake.
std::vector<Case> parse_cases(ir::Source source);
// A folder stands for the .cases files in and below it, in the order of their paths.
std::vector<Case> load_cases(const std::vector<std::filesystem::path>& paths);

}  // namespace tensir::conformance
