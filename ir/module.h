// An instance of a program: its parameters set, its types inferred, its calls and expressions expanded,
// verified.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/instruction.h"
#include "ir/sparse_tensor.h"

namespace tensir::ir {

struct Value {
  std::string name;  // without the %
  Type type;
  Span span;
};

struct Function {
  std::string name;           // without the @
  std::vector<Value> values;  // all that it defines, in any region
  Region body;                // its parameters are the arguments
  Span span;
  // Set by checked(): the arguments whose extents follow the function's own arguments. A status comes last.
  std::optional<std::vector<std::size_t>> measured{};
};

struct Constant {
  std::string name;
  MemrefType type;
  SparseTensor data;  // by packed positions, whatever the type's layout
  Span span;
};

struct ParameterValue {
  std::string name;   // without the $
  std::string value;  // "6", "f32"
};

struct Module {
  std::shared_ptr<const Source> source;
  std::vector<std::shared_ptr<const Pattern>> patterns;
  std::vector<Constant> constants;
  std::vector<Function> functions;         // the kernels; a scalar function exists only where it is called
  std::vector<ParameterValue> parameters;  // in the order written
  std::vector<std::string> data_files;     // the paths of those that were read
};

inline const Value& value_of(const Function& function, ValueId id) {
  return function.values[static_cast<std::size_t>(id)];
}
inline const Value& argument_of(const Function& function, std::size_t position) {
  return value_of(function, function.body.parameters[position]);
}
inline const Constant& constant_of(const Module& module, ConstantId id) {
  return module.constants[static_cast<std::size_t>(id)];
}

// An empty name picks the only function. The Error lists the functions that there are.
const Function& find_function(const Module& module, std::string_view name);

bool has_group(const Function& function);
// For each argument, whether any instruction writes to it.
std::vector<bool> written_arguments(const Function& function);
// For each argument, whether all work items fold into it, by `scatter_add` or `reduce`.
std::vector<bool> shared_results(const Function& function);

// The literal's value once it is rounded to the type.
Number literal_as(const Literal& literal, ScalarType type);
// The type in which the instruction multiplies and adds.
ScalarType compute_type(const LinearUpdate& update);

}  // namespace tensir::ir
