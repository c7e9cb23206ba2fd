// One function: function_parser.cpp reads its regions, names and operands, and instruction_parser.cpp
// each instruction.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "ir/module.h"
#include "ir/type_parser.h"

namespace tensir::ir {

class FunctionParser {
 public:
  FunctionParser(Lexer& lexer, const Globals& globals) : lexer_(lexer), globals_(globals) {}

  // Reads from the opening parenthesis on.
  Function parse(const Token& name);

 private:
  // Names that are defined while it lives are visible until it ends.
  class Scope;

  StatedType type() { return parse_type(lexer_, globals_); }
  StatedType scalar_type();
  ValueId define(const Token& name, const StatedType& type);
  Operand operand();
  Operand index();
  std::vector<Operand> operands();
  void state_type(Operand& operand);
  void state_types(std::vector<Operand>& inputs, Operand& result);

  std::vector<ValueId> parameters();
  // `yielded` is null for a region that has no yield.
  void braces(Region& region, Operand* yielded);
  Region plain_region();
  Region region_with_parameters(Operand* yielded);
  For loop();
  Instruction instruction();

  Operation statement();
  Operation definition(const Token& name);
  // Without a count, it takes one input or more.
  LinearUpdate update(const Token& word, std::optional<std::size_t> input_count);
  template <class Application>
  Application application();
  Tiling tiling();
  template <class Packing>
  Packing packing(Operand Packing::*source, Operand Packing::*result);
  If branch();
  GetWorkItem get_work_item(const Token& name);
  Load load(const Token& name);
  std::variant<Operand, Subview::Range> slice();
  template <class View>
  View finish_view(View view, const Token& name);
  Scalar scalar(const Token& name);

  Lexer& lexer_;
  const Globals& globals_;
  Function function_;
  std::unordered_map<std::string_view, ValueId> visible_;
  std::vector<std::string_view> definitions_;  // the keys of visible_, oldest first
  std::unordered_set<std::string_view> labels_;
  int depth_ = 0;
};

}  // namespace tensir::ir
