// The values of a program's parameters, and arithmetic on them.
#pragma once

#include <unordered_map>

#include "ir/syntax_tree.h"

namespace tensir::ir {

class Parameters {
 public:
  using Value = std::variant<std::int64_t, ScalarType>;

  explicit Parameters(const Source& source) : source_(source) {}

  void define(const syntax::Name& name, Value value);
  [[nodiscard]] ScalarType scalar_type(const syntax::Name& name) const;
  [[nodiscard]] std::int64_t whole_number(const syntax::Name& name) const;

  // The terms with a literal for each parameter, and for each piece of arithmetic on whole numbers.
  [[nodiscard]] std::vector<syntax::Term> fold(const syntax::Expression& expression) const;
  // Of what the parser took for a number.
  [[nodiscard]] Literal number(const syntax::Expression& expression) const;
  [[nodiscard]] std::int64_t integer(const syntax::Expression& expression) const;
  // With each ${N} replaced.
  [[nodiscard]] std::string file_name(const syntax::Name& written) const;

 private:
  [[nodiscard]] const Value& value_of(const syntax::Name& name) const;
  [[nodiscard]] std::int64_t compute(const syntax::Term& operation, std::int64_t a, std::int64_t b) const;

  const Source& source_;
  std::unordered_map<std::string_view, Value> values_;  // by name, with the $
};

std::string spell_value(const Parameters::Value& value);

}  // namespace tensir::ir
