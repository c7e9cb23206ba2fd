// The state of expansion: which tile it is in, and how to reach an entry from there.
#pragma once

#include "lower/analysis/memory.h"
#include "lower/analysis/zeros.h"
#include "lower/loops/queries.h"
#include "lower/vector/vector_walk.h"

namespace tensir::lower {

// The lanes of one vector: `count` indices along an axis, from the current point on.
struct VectorShape {
  AxisId axis = none;
  int lanes = 1;
  int count = 1;
  bool takes_any_idle_lanes = false;  // so a load need not make them harmless
};

// The integer type whose lanes are as wide, which holds the outcome of a comparison.
ir::ScalarType truth_for(ir::ScalarType type);

// Expansion always stands at one point with known indices. In a loop that stays a loop, that is its first
// iteration, and addresses get a term for the counter.
class Expansion {
 public:
  struct Range {
    std::int64_t begin = 0;
    std::int64_t end = 0;
  };
  struct Counted {
    AxisId axis = none;
    std::int64_t step = 1;
    Var counter = none;
  };

  // The innermost branch that only some items of a block take.
  struct MaskedBranch {
    BufferId mask = none;
    std::set<BufferId> harmless{};  // in the other items' lanes
  };

  Expansion(const Program& expanded, const Zeros& known_zeros, const Memory& planned, int width,
            int registers);

  Var fresh();
  void enter(AxisId axis, Range range);
  // Before a nest or a transfer that is expanded alone, whatever was expanded earlier.
  void start_anew(const Statement& statement);
  // Defines the pointer to each group's current items; `pass` counts the blocks within one interleaved block.
  void point_to_items(Block& block, Var pass);
  // The first item of the current block.
  [[nodiscard]] Index current_item() const;
  // Loads the scalars on which the nest's addresses depend.
  void load_indices(Block& block, const Nest& nest);

  // For the addresses that follow, in place of what load_indices() found.
  void set_index(BufferId scalar, Var value) { index_values_[scalar] = value; }

  // Of a dense buffer's entry, at the current point.
  Address address_of(const Access& access) { return locate(access, {}).value().first; }
  // In the buffer's own scalar type.
  Var load(Block& block, const Access& access, VectorShape shape, bool stable = true);
  void store(Block& block, const Access& access, VectorShape shape, Var value, ValueType type);
  Var convert(Block& block, Var value, ValueType from, ir::ScalarType to);
  Var compute(Block& block, ir::ScalarOp op, ValueType type, Var a, Var b = none, Var c = none);
  Var literal(Block& block, ValueType type, ir::Number value);
  // With `idle` in the lanes of the items that skip the current branch.
  Var masked(Block& block, Var value, ValueType type, VectorShape shape, int idle);
  // An integer for each item, as a condition for choosing between values of a type.
  Var load_mask(Block& block, BufferId mask, VectorShape shape, ir::ScalarType like);
  Var value_of(Block& block, const Index& index);
  // Whether any of the items from `first` to `last` is in the call's range.
  Var meets_range(Block& block, Var first, Var last);
  // Leaves alone the items that the nest's mask excludes.
  void store_result(Block& block, const Nest& nest, VectorShape shape, Var value, ValueType type) {
    store_result(block, nest, nest.result, shape, value, type);
  }
  void store_result(Block& block, const Nest& nest, const Access& result, VectorShape shape, Var value,
                    ValueType type);
  // The entry's index in each mode, at the current point.
  const std::vector<std::int64_t>& indices_of(const Access& access);
  [[nodiscard]] ir::ScalarType stored_type(const Access& access) const;
  // In scalars from the buffer's start, without run-time indices; `none` outside a pattern.
  std::int64_t offset_at(const Access& access, AxisId axis = none, std::int64_t ahead = 0);
  // Of a buffer that is not reached through a transfer's own pointers.
  [[nodiscard]] Address start_of(BufferId id) const;

  const Program& program;
  const Zeros& zeros;
  const Memory& memory;
  int vector_bytes;
  int vector_registers;
  std::vector<int> accesses;  // to each buffer, in all of the program
  std::vector<Range> ranges;
  std::vector<std::int64_t> point;
  std::vector<Counted> counted;
  std::set<BufferId> written_in_hoisting_loop;  // by any of the nests that share it
  MaskedBranch branch;
  int parallel_loops = 0;             // around the current tile
  std::int64_t spilled_bytes = 0;     // that follow Memory::workspace_bytes
  bool tiles_are_concurrent = false;  // other threads run the nest's other tiles meanwhile
  bool is_in_middle = false;          // of a call, so that every lane has an item
  // Sibling blocks start from the same number, so alike iterations come out with the same variables.
  Var next_variable;

 private:
  bool has_padding(const Access& access, VectorShape shape);
  // Nothing if no lane has an entry.
  std::optional<std::pair<Address, Lanes>> locate(const Access& access, VectorShape shape);

  std::map<BufferId, std::vector<const Nest*>> writers_;
  std::map<BufferId, Var> pointers_;
  std::map<BufferId, Var> index_values_;
  std::map<std::pair<BufferId, std::size_t>, std::int64_t> ends_of_zero_padding_;
  std::vector<std::int64_t> indices_;
  Var pass_ = none;
  std::int64_t variables_made_ = 0;
};

}  // namespace tensir::lower
