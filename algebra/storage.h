// Buffers, and how indices reach their entries. The tensor algebra and the loop form share these.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "ir/module.h"

namespace tensir::algebra {

using AxisId = int;    // an index of an operation, and later of the loops
using BufferId = int;  // a position among a program's buffers
constexpr int none = -1;

// Larger tensors count as dense, but for patterns and constants.
constexpr std::int64_t most_tracked_entries = std::int64_t{1} << 16;

enum class Home : std::uint8_t { argument, temporary, constant };

// All storage is a buffer. A scalar is one without modes.
struct Buffer {
  std::string name;
  ir::ScalarType scalar = ir::ScalarType::f64;
  Home home = Home::temporary;
  std::vector<std::int64_t> extents;
  std::vector<std::int64_t> strides;  // empty where the layout is ours to choose
  std::shared_ptr<const ir::Pattern> pattern;
  int argument = none;
  BufferId item = none;  // the scalar that names the item, where it is not the current one
  bool varies = false;   // from item to item
  bool shifted = false;  // reached at an offset, so accesses may leave `extents`
  bool packed = false;   // a copy that is laid out in the order in which its reader takes it
  int region = 0;        // where a temporary is declared
  std::shared_ptr<const ir::SparseTensor> data;
  bool stored_dense = false;  // a constant that is read from memory, zeros and all
  bool compressed = false;    // a large sparse matrix whose products go row by row, not entry by entry
  bool is_invariant = false;  // a temporary that only the first block of a call computes
  bool is_lookup =
      false;  // a scalar in no memory: at each point, the first value of the formula that uses it
  bool spans_items = false;  // a temporary that keeps its contents from one block of a call to the next
};

struct Parameter {
  std::string name;
  ir::Type type;
  bool written = false;
};

// A position in one mode: offset + the sum of axis * factor + the sum of scalar * factor.
struct Coordinate {
  std::int64_t offset = 0;
  std::vector<std::pair<AxisId, std::int64_t>> axes;
  std::vector<std::pair<BufferId, std::int64_t>> scalars;
  bool operator==(const Coordinate&) const = default;
};

struct Access {
  BufferId buffer = none;
  std::vector<Coordinate> coordinates;
  bool operator==(const Access&) const = default;
};

using Scale = std::variant<ir::Number, Access>;

// Scalar instructions, of which the last gives the value. An `Input` says where one is read from.
template <class Input>
struct Formula {
  struct Operation {
    ir::ScalarOp op = ir::ScalarOp::add;
    std::vector<int> operands;  // earlier values
  };
  struct Value {
    ir::ScalarType type = ir::ScalarType::f64;
    std::variant<ir::Number, Input, Operation> source;
  };
  // The values from `first` to before `end` are computed up to `passes` times. The first few are copies that
  // a pass starts from; the next pass, and all that follows the loop, sees `next` in their places.
  struct Passes {
    int first = 0;
    int end = 0;
    std::int64_t passes = 0;
    std::vector<int> next;
    int until = none;
  };
  std::vector<Value> values;
  std::vector<Passes> loops{};     // by `first`
  std::vector<int> more_values{};  // for the results after the first
};

template <class Container, class T>
bool contains(const Container& container, const T& value) {
  return std::find(container.begin(), container.end(), value) != container.end();
}

Coordinate along(AxisId axis);
ir::Number number_of(ir::ScalarType type, int value);
bool is_literal(const Scale& scale, int value);
std::int64_t entry_count(const Buffer& buffer);
// Without the item axis.
std::vector<AxisId> axes_of(const Access& access);
bool is_static(const Access& access);
// Whether it is an argument that all items fold into.
bool is_shared_result(const std::vector<Parameter>& parameters, const Buffer& buffer);
bool is_shared_result(const std::vector<Parameter>& parameters, int position);

template <class Rename>
void rename_axes(Access& access, Rename&& rename) {
  for (Coordinate& coordinate : access.coordinates) {
    for (auto& term : coordinate.axes) term.first = rename(term.first);
  }
}

}  // namespace tensir::algebra
