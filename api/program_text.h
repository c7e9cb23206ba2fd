// The text of a program under construction, and the types of its values. Mistakes are ir::Errors.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/instruction.h"

namespace tensir::api {

class ProgramText {
 public:
  const ir::Type& type_named(const std::string& spelling);
  const ir::Type& type_of(const std::string& value) const;
  const ir::MemrefType& memref_of(const std::string& value) const;
  // A known value or a literal, as it is.
  [[nodiscard]] std::string operand(const std::string& value) const;
  // The same, after its type if it is no literal.
  [[nodiscard]] std::string index(const std::string& value) const;

  // These return the name with its sigil.
  std::string add_pattern(const std::string& definition);
  std::string add_constant(const std::string& name, const ir::Type& type, const std::string& values);
  void add_function(const std::string& name);
  std::string add_argument(const std::string& name, const ir::Type& type);
  std::string add_value(const ir::Type& type);
  std::string add_instruction(const std::string& text, const ir::Type& result);
  // A lone operand adds nothing, and is returned.
  std::string add_inferred(const std::string& text);
  void add_line(const std::string& text);

  void open_region(const std::string& head);
  void close_region();

  [[nodiscard]] std::string text() const;

 private:
  struct Function {
    std::string name;
    std::vector<std::string> arguments;
    std::string body;
  };

  Function& current();
  // All that stands before the function of this number.
  [[nodiscard]] std::string text_before(std::size_t end) const;

  std::string patterns_;
  std::string constants_;
  std::vector<Function> functions_;
  std::map<std::string, ir::Type> types_;   // by spelling
  std::map<std::string, ir::Type> values_;  // by name
  int pattern_count_ = 0;
  int value_count_ = 0;  // in the current function
  std::size_t depth_ = 0;
};

ir::IndexMap index_map_from(const std::string& text);

}  // namespace tensir::api
