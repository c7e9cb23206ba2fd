// A program as it was written: names are not resolved, and nothing is evaluated or inferred. Each `text` is
// the node's canonical spelling, which the parser puts together as it reads.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ir/instruction.h"

namespace tensir::ir::syntax {

struct Name {
  std::string_view text;  // with its sigil, in the source; empty where there is none
  Span span;
};

struct Term {
  enum class Kind : std::uint8_t { literal, parameter, local, global, operation };
  Kind kind = Kind::literal;
  ScalarOp op = ScalarOp::add;
  bool is_whole = false;    // part of arithmetic on whole numbers, which is done in making an instance
  std::uint32_t arity = 0;  // the operands that precede an operation
  Span span;                // with its operands
  Name name;                // of a leaf, or of the type that a cast gives
  Literal literal;
};

// Anything from a single number or name to a formula. Postfix order lets every walk be a loop.
struct Expression {
  std::vector<Term> terms;
  std::string text;
  Span span;
};

struct Shape {
  std::vector<Expression> extents;  // `?` is a 1 with that text
  Span span;
};

struct Type {
  enum class Kind : std::uint8_t { named, memref, group };
  Kind kind = Kind::named;
  Name name;  // a scalar type, an alias or a parameter; for a memref, that of its entries
  Shape shape;
  std::optional<std::vector<Expression>> strides;
  Name pattern;
  std::shared_ptr<const Type> item;
  GroupLayout layout = GroupLayout::pointers;
  std::optional<Expression> layout_number;  // N of distance<N>, W of interleaved<W>
  std::string text;
  Span span;
};
using OptionalType = std::shared_ptr<const Type>;

struct Operand {
  Expression value;
  OptionalType type;
};

struct Range {
  std::optional<Expression> begin;
  std::optional<Expression> end;
  Span span;
};

// Operands that are known by a word, as in `tiles<4,4>` and `at %n`.
struct Attribute {
  std::vector<Operand> operands;
  Span span;
};

struct RegionParameter {
  Name name;
  OptionalType type;
};

struct Instruction;

struct Region {
  std::vector<RegionParameter> parameters;
  std::vector<Instruction> instructions;
  std::vector<Operand> yielded;
  std::optional<Expression> until;
  std::string opening;  // what follows the instruction, or the region before: " (%a) {", " else {"
  std::string yield_text;
  Span yield_span;
  Span span;  // from brace to brace
};

// One shape holds every instruction; ir/forms.h says which of its clauses each has.
struct Instruction {
  enum class Kind : std::uint8_t {
    form,        // `word` names the Form
    expression,  // the one operand; a scalar instruction is an expression with one operation
    call,        // `word` names the function
  };
  Kind kind = Kind::form;
  Name label;
  std::vector<Name> results;
  Name word;
  Fold fold = Fold::add;
  IndexMap map;
  std::map<std::string_view, Attribute> attributes;
  std::vector<Operand> operands;
  std::vector<std::variant<Operand, Range>> subscripts;
  OptionalType type;  // of what it makes, or in which it computes
  std::vector<Region> regions;
  std::string text;  // up to the first region
  Span span;
};

struct Parameter {
  std::variant<Expression, Type> default_value;
};

struct Alias {
  Type type;
};

// The numbers of a pattern or a constant. A list can be long, so a plain literal is only a place.
struct Data {
  std::optional<Name> file;  // without the quotes
  std::vector<Span> numbers;
  std::map<std::size_t, Expression> formulas;  // by position, for the numbers that are no literals
  Span span;
};

struct Pattern {
  Shape shape;
  std::string shape_text;
  Data data;                  // two numbers for each entry
  std::vector<Span> entries;  // with their parentheses
};

struct Constant {
  Type type;
  Data data;
};

struct Function {
  Region body;  // of a scalar function, if it yields
};

struct Declaration {
  Name name;
  std::variant<Parameter, Alias, Pattern, Constant, Function> declared;
  Span span;
};

struct Program {
  std::shared_ptr<const Source> source;
  std::vector<Declaration> declarations;
  std::vector<Span> comments;  // from the semicolon to the end of the line
};

// Calls `visit` for each instruction in the order written, before those in its regions.
template <class Visit>
void for_each_written(const Region& region, const Visit& visit) {
  for (const Instruction& instruction : region.instructions) {
    visit(instruction);
    for (const Region& inner : instruction.regions) for_each_written(inner, visit);
  }
}

}  // namespace tensir::ir::syntax
