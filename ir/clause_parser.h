// The clauses of an instruction, up to its regions.
#pragma once

#include <set>

#include "ir/forms.h"
#include "ir/lexer.h"
#include "ir/syntax_tree.h"

namespace tensir::ir {

// The parameters that stand for types. Only they tell `$T %i` from an index `$N` before the next instruction.
using TypeParameters = std::set<std::string_view>;

// Each function adds what it reads to the instruction and to its text.
class ClauseParser {
 public:
  ClauseParser(Lexer& lexer, const TypeParameters& type_parameters, syntax::Instruction& instruction)
      : lexer_(lexer), type_parameters_(type_parameters), read_(instruction) {}

  // Any clause without a region.
  void clause(Clause clause, const Form& form);
  syntax::RegionParameter counter();
  // Up to the brace of its region.
  std::vector<syntax::RegionParameter> passes();
  void call();
  void expression();

 private:
  syntax::OptionalType type(std::string_view before);
  void operand();
  std::vector<syntax::Expression> operand_list();
  void add_operands(std::vector<syntax::Expression> values);
  void operands();
  void fold();
  void indexed_operand();
  void factors(const Form& form);
  void signature(std::size_t first_input, std::size_t input_count);
  void view_types(bool needs_result);
  void integers(std::string_view name, std::string_view what);
  void pad();
  void item();
  syntax::Operand index();
  std::variant<syntax::Operand, syntax::Range> slice();
  void subscripts(bool with_ranges);

  Lexer& lexer_;
  const TypeParameters& type_parameters_;
  syntax::Instruction& read_;
};

}  // namespace tensir::ir
