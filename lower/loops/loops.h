// The loop form: nests that keep their loops, their index maps and their scalar bodies apart.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "algebra/storage.h"

namespace tensir::lower {

using algebra::Access;
using algebra::along;
using algebra::axes_of;
using algebra::AxisId;
using algebra::Buffer;
using algebra::BufferId;
using algebra::contains;
using algebra::Coordinate;
using algebra::entry_count;
using algebra::Home;
using algebra::is_literal;
using algebra::is_shared_result;
using algebra::is_static;
using algebra::most_tracked_entries;
using algebra::none;
using algebra::number_of;
using algebra::Parameter;
using algebra::Scale;

using StatementId = int;  // unique in a Program, and kept by rewrites
constexpr std::int64_t default_roll_from = 4;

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
using MapBody = algebra::Formula<Access>;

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
  std::int64_t factored_sums =
      0;  // if not 0, its constant matrices share terms, with so many sums in registers
  std::optional<LibraryCall> call;
  BufferId mask = none;  // an integer for each item of a block; where it is 0, the result stays as it is
  std::vector<Access> more_results{};  // of a MapBody, over the same axes
  // With it, a MapBody's value joins what the entry holds, and the result may lack some of the loops' axes.
  // The body then only reads the value, after the index if the result has a lookup.
  std::optional<ir::Fold> fold{};
  enum class Blocks : std::uint8_t { all, first, last };
  Blocks runs_in = Blocks::all;  // of a call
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
  std::vector<std::int64_t> extents;  // of each axis; nests that share a loop share its axis
  Statements body;
  // Once set, the body runs a block of items at once, and every buffer that varies has this axis too.
  AxisId item_axis = none;
  std::int64_t interleave = 0;  // the W of the groups that a block uses in place; 0 if there are none
  std::vector<Prefetching> prefetches;
  std::int64_t prefetch_from = 1;  // calls whose range ends earlier skip the prefetches
  StatementId next_statement = 0;
  // Nests that start and finish the temporaries that span items. No step sees them; they join the body last.
  Statements around_items{};
  BufferId idle =
      none;  // an integer for each lane of a block, with all bits set where the call has no such item
};

}  // namespace tensir::lower
