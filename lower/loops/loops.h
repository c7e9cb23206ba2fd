// The loop form: nests that keep their loops, their index maps and their scalar bodies apart.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ir/module.h"

namespace tensir::lower {

using AxisId = int;       // an index into Program::extents; nests that share a loop share its axis
using BufferId = int;     // an index into Program::buffers
using StatementId = int;  // unique in a Program, and kept by rewrites
constexpr int none = -1;
constexpr std::int64_t default_roll_from = 4;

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
  bool is_invariant = false;  // a temporary that only the first block of a call computes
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

// alpha * the product of the inputs, summed over their axes that the nest's result lacks.
struct Term {
  Scale alpha;
  std::vector<Access> inputs;
};

// result = beta * result + the terms
struct SumBody {
  ir::ScalarType type = ir::ScalarType::f64;
  Scale beta;
  std::vector<Term> terms;
};

// result = the last of `values`
struct MapBody {
  struct Operation {
    ir::ScalarOp op = ir::ScalarOp::add;
    std::vector<int> operands;  // earlier values
  };
  struct Value {
    ir::ScalarType type = ir::ScalarType::f64;
    std::variant<ir::Number, Access, Operation> source;
  };
  std::vector<Value> values;
};

// Cuts the range that the enclosing loops leave of its axis into tiles of `step`; the last may be partial.
struct Loop {
  std::string name;
  AxisId axis = none;
  std::int64_t step = 1;
  std::int64_t unroll = 1;  // tiles for each trip; 0 writes them all out
  bool parallel = false;
  bool hoists = false;
  bool structural = false;     // a later stage needs it, even with one iteration
  std::int64_t lookahead = 0;  // each tile prefetches for the one that is this many tiles later
};

enum class Library : std::uint8_t { blis, eigen, libxsmm };

// A matrix product that a library computes. Each list of axes is fused into one dimension, fastest first. The
// nest's other axes are loops around the call.
struct LibraryCall {
  Library library = Library::blis;
  std::vector<AxisId> rows;  // of the first factor and the result
  std::vector<AxisId> columns;
  std::vector<AxisId> depth;
  int lanes = 1;  // rows come in whole vectors where they can
};

// What its loops leave of the result's axes is the register tile, which is written out in `tile_order`.
// The tile stays in registers over the innermost run of reduction loops.
struct Nest {
  std::string name;
  Access result;
  std::variant<SumBody, MapBody> body;
  std::vector<Loop> loops;  // outermost first
  std::vector<AxisId> tile_order;
  AxisId vector_axis = none;
  int lanes = 1;
  std::int64_t roll_from = default_roll_from;  // fewer alike steps of a sum than this are written out
  AxisId clustered = none;  // its tiles are made of indices whose zeros are alike, not of adjacent ones
  std::optional<LibraryCall> call;
  BufferId mask = none;  // an integer for each item of a block; where it is 0, the result stays as it is
};

struct Statement;
using Statements = std::vector<Statement>;

// Loops that several nests share. Its rank is the number of loops.
struct Band {
  std::vector<Loop> loops;
  Statements body;
  bool structural = false;  // a later stage needs it, even with rank 0
};

// A serial loop of the program's own.
struct Repeat {
  BufferId counter = none;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  int region = 0;
  Statements body;
  bool structural = false;
};

// For a block of items, a condition that varies is a mask, and the body runs if any item has it set.
struct Branch {
  BufferId condition = none;
  int then_region = 0;
  int else_region = 0;
  Statements then_body;
  Statements else_body;
  double likelihood = 0.5;  // of then_body, for the cost model
};

// Moves entries between where each item of a block has them, and a copy in which the items are side by side.
// The only statement whose addresses may differ from lane to lane by more than the layout.
struct Transfer {
  enum class Direction : std::uint8_t { in, out, add };
  Direction direction = Direction::in;
  Access home;
  Access copy;           // over the same axes
  BufferId mask = none;  // as in Nest; the other items' addresses are not used
};

struct Statement {
  StatementId id = none;
  std::variant<Nest, Band, Repeat, Branch, Transfer> node;
};

struct Parameter {
  std::string name;
  ir::Type type;
  bool written = false;
};

struct Prefetching {
  BufferId group = none;
  std::int64_t blocks_ahead = 1;
  bool into_l1 = false;
  std::size_t stream = 0;  // the groups of one stream are fetched one after the other
};

struct Program {
  std::string name;
  std::vector<Parameter> parameters;
  std::vector<Buffer> buffers;
  std::vector<std::int64_t> extents;  // of each axis
  Statements body;
  // Once set, the body runs a block of items at once, and every buffer that varies has this axis too.
  AxisId item_axis = none;
  std::int64_t interleave = 0;  // the W of the groups that a block uses in place; 0 if there are none
  std::vector<Prefetching> prefetches;
  std::int64_t prefetch_from = 1;  // calls with fewer items skip the prefetches
  StatementId next_statement = 0;
};

}  // namespace tensir::lower
