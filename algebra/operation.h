// The tensor algebra: one structured operation, for all that a program computes.
#pragma once

#include <concepts>
#include <optional>

#include "algebra/storage.h"

namespace tensir::algebra {

struct Index {
  std::string name;
  std::int64_t extent = 1;
};

// What the sums of a product may grow to when it is regrouped, so that its error bound holds.
struct SumLimits {
  double additions = 0;  // of one sum of each contraction, together
  double terms = 1;      // of any one sum
};

// The product of the scales and all the inputs.
struct Product {
  ir::ScalarType type = ir::ScalarType::f64;
  std::vector<Scale> scales;  // none is a literal 1
  SumLimits limits;
};

enum class InputId : int {};
using Body = std::variant<Product, Formula<InputId>>;

struct Result {
  Access access;
  // With it, the body's values are summed onto beta times the old entry. Without it, one value replaces it.
  std::optional<Scale> beta;
  std::optional<ir::Fold> fold{};  // of a formula's values into the old entry
};

// At each point of its indices, the body makes a value from the inputs' entries and folds it into the
// result's.
struct Operation {
  std::string name;
  std::vector<Index> indices;  // by AxisId; the outermost loop's first
  std::vector<Access> inputs;
  Body body;
  Result result;
  int region = 0;                      // in which it stands
  ir::Span span{};                     // of its instruction
  std::vector<Access> more_results{};  // of a formula, over the same indices
};

struct Statement;
using Statements = std::vector<Statement>;

struct Repeat {
  BufferId counter = none;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  int region = 0;
  Statements body;
};

struct Branch {
  BufferId condition = none;
  int then_region = 0;
  int else_region = 0;
  Statements then_body;
  Statements else_body;
};

struct Statement {
  std::variant<Operation, Repeat, Branch> node;
};

struct Program {
  std::string name;
  std::vector<Parameter> parameters;
  std::vector<Buffer> buffers;
  Statements body;
  std::shared_ptr<const ir::Source> source;
};

// The statements, and each list within them.
template <class AnyStatements, class Visit>
void for_each_list(AnyStatements& statements, Visit&& visit) {
  visit(statements);
  for (auto& statement : statements) {
    if (auto* repeat = std::get_if<Repeat>(&statement.node)) for_each_list(repeat->body, visit);
    if (auto* branch = std::get_if<Branch>(&statement.node)) {
      for_each_list(branch->then_body, visit);
      for_each_list(branch->else_body, visit);
    }
  }
}

// The statement if it is an operation, or those within it, in program order.
template <class AnyStatement, class Visit>
void for_each_operation_of(AnyStatement& statement, Visit&& visit) {
  const auto all = [&](auto& statements) {
    for (auto& inner : statements) for_each_operation_of(inner, visit);
  };
  if (auto* operation = std::get_if<Operation>(&statement.node)) visit(*operation);
  if (auto* repeat = std::get_if<Repeat>(&statement.node)) all(repeat->body);
  if (auto* branch = std::get_if<Branch>(&statement.node)) {
    all(branch->then_body);
    all(branch->else_body);
  }
}

template <class AnyProgram, class Visit>
void for_each_operation(AnyProgram& program, Visit&& visit) {
  for (auto& statement : program.body) for_each_operation_of(statement, visit);
}

template <class AnyOperation, class Visit>
requires std::same_as<std::remove_const_t<AnyOperation>, Operation>
void for_each_result(AnyOperation& operation, Visit&& visit) {
  visit(operation.result.access);
  for (auto& result : operation.more_results) visit(result);
}

inline bool reads_result(const Operation& operation) {
  return operation.result.fold || (operation.result.beta && !is_literal(*operation.result.beta, 0));
}

// Every buffer that the operation reads, as often as it is named: operands, scales, and run-time indices.
template <class Visit>
void for_each_read(const Program& program, const Operation& operation, Visit&& visit) {
  const auto read_indices = [&](const Access& access) {
    if (const BufferId item = program.buffers[access.buffer].item; item != none) visit(item);
    for (const Coordinate& coordinate : access.coordinates) {
      for (const auto& term : coordinate.scalars) visit(term.first);
    }
  };
  const auto read_scale = [&](const Scale& scale) {
    if (const auto* access = std::get_if<Access>(&scale)) visit(access->buffer);
  };
  for (const Access& input : operation.inputs) {
    visit(input.buffer);
    read_indices(input);
  }
  if (const auto* product = std::get_if<Product>(&operation.body))
    std::ranges::for_each(product->scales, read_scale);
  if (operation.result.beta) read_scale(*operation.result.beta);
  if (reads_result(operation)) visit(operation.result.access.buffer);
  for_each_result(operation, read_indices);
}

BufferId add_buffer(Program& program, Buffer buffer);
bool has_items(const Program& program);
double points_of(const Operation& operation, const std::vector<AxisId>& axes);
// Whether each mode has an index of its own length, with no offset.
bool is_whole(const Program& program, const Operation& operation, const Access& access);
// Whether nothing is left of what the result's buffer held.
bool overwrites(const Program& program, const Operation& operation);
// Drops the indices that no operand has. The result's first mode is the fastest in memory, so its index goes
// last of the result's, and the summed ones follow.
void sort_indices(Operation& operation);

}  // namespace tensir::algebra
