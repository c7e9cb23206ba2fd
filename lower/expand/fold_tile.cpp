#include "lower/expand/fold_tile.h"

#include "lower/loops/partial_folds.h"

namespace tensir::lower {
namespace {

const Access& read_by(const MapBody::Value& value) { return std::get<Access>(value.source); }

bool may_have_idle_lanes(const Expansion& x) { return x.program.idle != none && !x.is_in_middle; }

// CPUs gather and scatter no faster than by scalars, and those can come straight from memory.
class LaneExpander {
 public:
  LaneExpander(Expansion& expansion, const Nest& nest)
      : x_(expansion),
        nest_(nest),
        values_(std::get<MapBody>(nest.body).values),
        indirect_(*access_by_lane(expansion.program, nest)),
        lookup_(lookup_in(expansion.program, indirect_)),
        type_{values_.back().type, 1},
        is_shared_(
            is_shared_result(expansion.program.parameters, expansion.program.buffers[nest.result.buffer])),
        has_item_lanes_(expansion.program.item_axis != none) {}

  // At the current point.
  void add_lane(Block& block) {
    if (!has_item_lanes_ || x_.branch.mask == none) return add_active_lane(block);
    If choice{x_.load(block, {x_.branch.mask, {}}, {})};
    add_active_lane(choice.then_body);
    block.push_back({std::move(choice)});
  }

 private:
  Var load_index(Block& block, const Access& access) {
    return x_.convert(block, x_.load(block, access, {}), {x_.stored_type(access), 1}, ir::ScalarType::i64);
  }

  // A number that is negative if the lane has nothing to move; `none` if it always has.
  Var load_indices(Block& block) {
    for (const Coordinate& coordinate : indirect_.coordinates) {
      for (const auto& term : coordinate.scalars) {
        if (has_item_lanes_ && x_.program.buffers[term.first].varies)
          x_.set_index(term.first, load_index(block, {term.first, {}}));
      }
    }
    Var index = lookup_ == none ? none : load_index(block, read_by(values_.front()));
    if (is_shared_ && may_have_idle_lanes(x_) && nest_.runs_in == Nest::Blocks::all) {
      const Var idle = load_index(block, {x_.program.idle, {}});
      index = index == none ? idle : x_.compute(block, ir::ScalarOp::logical_or, {}, index, idle);
    }
    if (lookup_ != none) x_.set_index(lookup_, index);
    return index;
  }

  void move(Block& block) {
    const Var value = x_.load(block, read_by(values_.back()), {}, false);
    if (!nest_.fold) return x_.store(block, nest_.result, {}, value, type_);
    const int argument = is_shared_ ? x_.program.buffers[nest_.result.buffer].argument : none;
    block.push_back({Fold{value, type_, x_.address_of(nest_.result), *nest_.fold, argument,
                          is_shared_ || x_.tiles_are_concurrent}});
  }

  void add_active_lane(Block& block) {
    const Var index = load_indices(block);
    if (index == none) return move(block);
    If choice{x_.compute(block, ir::ScalarOp::cmp_ge, {}, index, x_.literal(block, {}, std::int64_t{0}))};
    move(choice.then_body);
    if (!nest_.fold) {
      const Var zero = x_.literal(choice.else_body, type_, number_of(type_.scalar, 0));
      x_.store(choice.else_body, nest_.result, {}, zero, type_);
    }
    block.push_back({std::move(choice)});
  }

  Expansion& x_;
  const Nest& nest_;
  const std::vector<MapBody::Value>& values_;
  const Access& indirect_;
  BufferId lookup_;
  ValueType type_;
  bool is_shared_;
  bool has_item_lanes_;
};

// The neutral value of floats is a NaN, so no NaN reaches a comparison that would raise an exception for it.
Var folded(Expansion& x, Block& block, ir::Fold fold, ValueType type, Var old, Var value) {
  using enum ir::ScalarOp;
  if (fold == ir::Fold::add) return x.compute(block, add, type, old, value);
  const ir::ScalarOp extreme = fold == ir::Fold::min ? min : max;
  if (!ir::is_float(type.scalar)) return x.compute(block, extreme, type, old, value);
  const ValueType truth{truth_for(type.scalar), type.lanes};
  const Var has_old = x.compute(block, cmp_eq, truth, old, old);
  const Var has_value = x.compute(block, cmp_eq, truth, value, value);
  const Var zero = x.literal(block, type, 0.0);
  const Var a = x.compute(block, select, type, has_old, old, zero);
  const Var b = x.compute(block, select, type, has_value, value, a);
  const Var keeps = x.compute(block, fold == ir::Fold::min ? cmp_le : cmp_ge, truth, a, b);
  return x.compute(block, select, type, x.compute(block, logical_and, truth, has_old, keeps), old, value);
}

}  // namespace

Block expand_lane_by_lane(Expansion& expansion, const NestPlan& plan) {
  LaneExpander expander(expansion, plan.nest);
  Block block;
  for (const TileVector& vector : tile_vectors(expansion, plan)) {
    for (int lane = 0; lane < vector.shape.count; ++lane) {
      move_to(expansion, plan.nest, vector);
      if (lane > 0) expansion.point[vector.shape.axis] += lane;
      expander.add_lane(block);
    }
  }
  return block;
}

Block expand_fold(Expansion& expansion, const NestPlan& plan) {
  const Nest& nest = plan.nest;
  const Program& program = expansion.program;
  const Access& input = read_by(std::get<MapBody>(nest.body).values.back());
  const ValueType type{expansion.stored_type(input), nest.lanes};
  const bool skips_idle_lanes = may_have_idle_lanes(expansion) &&
                                program.buffers[nest.result.buffer].spans_items &&
                                nest.runs_in == Nest::Blocks::all;
  Block block;
  for (const TileVector& vector : tile_vectors(expansion, plan)) {
    move_to(expansion, nest, vector);
    Var value = expansion.load(block, input, vector.shape, input.buffer != nest.result.buffer);
    if (skips_idle_lanes) {
      const Var idle = expansion.load_mask(block, program.idle, vector.shape, type.scalar);
      value = expansion.compute(block, ir::ScalarOp::select, type, idle,
                                expansion.literal(block, type, neutral_of(nest.fold.value(), type.scalar)),
                                value);
    }
    const Var old = expansion.load(block, nest.result, vector.shape, false);
    expansion.store_result(block, nest, vector.shape,
                           folded(expansion, block, nest.fold.value(), type, old, value), type);
  }
  return block;
}

}  // namespace tensir::lower
