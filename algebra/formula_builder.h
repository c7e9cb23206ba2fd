// Collects the scalar instructions of an operation, and its inputs.
#pragma once

#include <functional>
#include <map>

#include "algebra/operation.h"

namespace tensir::algebra {

class FormulaBuilder {
 public:
  // Gives the entry that holds a scalar from outside the formula.
  using Outer = std::function<Access(const ir::Operand&)>;

  FormulaBuilder(const Program& program, const ir::Function& function, Outer outer)
      : program_(program), function_(function), outer_(std::move(outer)) {}

  // Each gives the number of a value.
  int read(Access entry);
  int value_of(const ir::Operand& operand, ir::ScalarType type);
  void add(const ir::Scalar& scalar);
  void add(const ir::Repeat& repeat);
  void add(const ir::Region& scalar_instructions);
  [[nodiscard]] ir::ScalarType type_of(int value) const { return formula_.values[value].type; }

  // With a value for each result.
  Operation yielding(const std::vector<int>& values) &&;

  Operation operation;
  std::map<ir::ValueId, int> known;

 private:
  int append(Formula<InputId>::Value value);
  int copy_of(int value);

  const Program& program_;
  const ir::Function& function_;
  Outer outer_;
  Formula<InputId> formula_;
};

}  // namespace tensir::algebra
