// The instructions of the language, as plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ir/diagnostic.h"
#include "ir/type.h"

namespace tensir::ir {

enum class ValueId : std::uint32_t {};     // an index into Function::values
enum class ConstantId : std::uint32_t {};  // an index into Module::constants

// A number as written. literal_as() in ir/module.h gives its value in a type.
struct Literal {
  std::variant<std::int64_t, double> value;
  // Where `value` lies halfway between two f32 and the written number does not: 1 if that number is
  // farther from zero, -1 if it is nearer. It keeps an f32 from being rounded twice.
  std::int8_t tie_break = 0;
};

struct StatedType {
  Type type;
  Span span;  // empty where the type was inferred
};

struct Operand {
  std::variant<ValueId, ConstantId, Literal> source;
  Span span;
  std::optional<StatedType> stated;  // in an instance, only a literal may lack it
};

// One letter for each mode; the marks `[k]` and `(jn)` are not part of `letters`.
struct Indices {
  std::string letters;
  std::string looped;    // the letters in square brackets
  std::string spelling;  // with the marks, for the printer; may be empty
  Span span;
};

struct IndexMap {
  std::vector<Indices> inputs;
  Indices result;
  std::vector<Indices> more_results{};  // only of `apply`
};

inline const Indices& result_indices(const IndexMap& map, std::size_t position) {
  return position == 0 ? map.result : map.more_results.at(position - 1);
}

std::string to_string(const IndexMap& map);

struct Instruction;

struct Region {
  std::vector<ValueId> parameters;
  std::vector<Instruction> instructions;
};

// result = alpha * (the product of the inputs, summed over indices that the result lacks) + beta * result
struct LinearUpdate {
  IndexMap map;
  Operand alpha;
  std::vector<Operand> inputs;
  Operand beta;
  Operand result;
  std::optional<ScalarType> precision;  // a trailing `in f32`
};
struct Log : LinearUpdate {};
struct Product : LinearUpdate {};
struct Sum : LinearUpdate {};
struct Axpby : LinearUpdate {};
struct Einsum : LinearUpdate {};

struct Apply {
  IndexMap map;
  std::vector<Operand> inputs;
  std::vector<Operand> results;
  Region body;                   // a parameter for each input; scalar instructions only
  std::vector<Operand> yielded;  // one for each result
};

// How a value joins what an entry holds.
enum class Fold : std::uint8_t { add, min, max };
std::string_view name_of(Fold fold);

struct Reduce {
  Fold fold = Fold::add;
  IndexMap map;
  Operand input;
  Operand result;
};

// result[c..., s...] = source[c..., indices[s...]]
struct Gather {
  Operand source;
  Operand indices;
  Operand result;
};

// result[c..., indices[s...]] += input[c..., s...]
struct ScatterAdd {
  Operand input;
  Operand indices;
  Operand result;
};

struct ApplyAlongAxis {
  IndexMap map;
  std::vector<Operand> inputs;
  Operand result;
  Region body;  // a parameter for each input, then one for the result
};

struct Tiling {
  std::vector<std::int64_t> dims;
  std::vector<std::int64_t> tiles;
  std::vector<std::int64_t> outer;  // empty when left out
  Span span;
};

struct Pack {
  Tiling tiling;
  std::optional<Operand> pad;  // a literal
  Operand plain;
  Operand tiled;
};

struct Unpack {
  Tiling tiling;
  Operand tiled;
  Operand plain;
};

struct Alloca {
  ValueId result{};
  StatedType type;
};

struct LifetimeStop {
  Operand temporary;
};

struct GetWorkItem {
  ValueId result{};
  Operand group;
  std::optional<Operand> offset;
  std::optional<Operand> item;  // `at i32 %n`
};

struct Load {
  ValueId result{};
  Operand memref;
  std::vector<Operand> indices;
};

struct Subview {
  struct Range {
    std::optional<std::int64_t> begin;
    std::optional<std::int64_t> end;
    Span span;
  };
  ValueId result{};
  Operand memref;
  std::vector<std::variant<Operand, Range>> slices;
  StatedType type;
};

struct Reshape {
  ValueId result{};
  Operand memref;
  StatedType type;
};

struct Permute {
  ValueId result{};
  IndexMap map;
  Operand memref;
  StatedType type;
};

struct For {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  Region body;  // its one parameter is the counter
};

struct If {
  Operand condition;
  Region then_region;
  std::optional<Region> else_region;
};

struct Barrier {};

// clang-format off
enum class ScalarOp : std::uint8_t {
  add, sub, mul, div, rem, neg, abs, min, max, fma,
  cmp_eq, cmp_ne, cmp_lt, cmp_le, cmp_gt, cmp_ge, logical_and, logical_or, logical_not, select, cast,
  // The real functions of <cmath>, for floats, under their names there.
  sqrt, cbrt, exp, exp2, expm1, log, log2, log10, log1p, logb, sin, cos, tan, asin, acos, atan,
  sinh, cosh, tanh, asinh, acosh, atanh, erf, erfc, tgamma, lgamma,
  floor, ceil, trunc, round, rint, nearbyint, fabs,
  pow, atan2, hypot, fmod, remainder, copysign, fdim, fmin, fmax, nextafter,
};
// clang-format on

std::string_view name_of(ScalarOp op);  // as a program spells it: "add", "cmp lt", "and"
int arity_of(ScalarOp op);
std::optional<ScalarOp> scalar_op_named(std::string_view name);
bool is_comparison(ScalarOp op);
bool is_logical(ScalarOp op);
bool is_math_function(ScalarOp op);

struct Scalar {
  ValueId result{};
  ScalarOp op = ScalarOp::add;
  std::vector<Operand> operands;
  ScalarType type = ScalarType::f64;  // of the operands, but for the condition of `select`
};

struct Repeat {
  std::vector<ValueId> results;
  std::int64_t passes = 0;  // at most
  std::vector<Operand> starts;
  Region body;  // a parameter for each start; scalar instructions only
  std::vector<Operand> yielded;
  std::optional<Operand> until;
};

using Operation = std::variant<Log, Product, Sum, Axpby, Einsum, Apply, ApplyAlongAxis, Reduce, Gather,
                               ScatterAdd, Pack, Unpack, Alloca, LifetimeStop, GetWorkItem, Load, Subview,
                               Reshape, Permute, For, If, Barrier, Scalar, Repeat>;

struct Instruction {
  Operation operation;
  std::string label;  // empty when there is none
  Span span;
};

inline bool is_scalar(const Instruction& instruction) {
  return std::holds_alternative<Scalar>(instruction.operation) ||
         std::holds_alternative<Repeat>(instruction.operation);
}

}  // namespace tensir::ir
