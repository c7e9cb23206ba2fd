#include "lower/analysis/constant_matrices.h"
#include "lower/expand/fibres.h"
#include "lower/expand/register_tile.h"
#include "lower/expand/roll.h"
#include "lower/expand/tile_matrices.h"

namespace tensir::lower {
namespace {

// A term, and where its alpha goes.
struct TermPlan {
  enum class Alpha : std::uint8_t { one, minus_one, in_constant, each_product, after_sum };
  std::size_t index = 0;
  Alpha alpha = Alpha::one;
  std::vector<const Loop*> loops;
  std::vector<bool> inlined;  // for each factor
};

class SumTile {
 public:
  SumTile(Expansion& expansion, const NestPlan& plan, const SumBody& sum)
      : x_(expansion), plan_(plan), nest_(plan.nest), sum_(sum), type_{sum.type, plan.nest.lanes} {
    for (const Term& term : sum.terms) {
      for (const Access& input : term.inputs) {
        for (const AxisId axis : axes_of(input)) {
          if (!contains(nest_.tile_order, axis) && x_.ranges[axis].begin > 0) first_ = false;
        }
      }
    }
    vectors_ = tile_vectors(expansion, plan);
    std::erase_if(vectors_, [&](const TileVector& vector) {
      move_to(x_, nest_, vector);
      return !plan.touched.at(x_.point) &&
             (!first_ || (is_literal(sum.beta, 1) && plan.zeros.old.at(x_.point)));
    });
  }

  Block expand() {
    if (vectors_.empty()) return {};
    if (const AxisId rows = nest_.factored_sums > 0 ? matrix_rows(x_.program, nest_) : none; rows != none) {
      for (const TileMatrix& matrix : tile_matrices(x_, plan_, rows, vectors_))
        append(block_, factored(matrix));
      return std::move(block_);
    }
    // They live from the block's start, so they are numbered before any step, whose variables are used again.
    std::vector<Var> spare(spare_sums() * vectors_.size());
    for (Var& sum : spare) sum = x_.fresh();
    std::vector<TermPlan> terms;
    for (std::size_t index = 0; index < sum_.terms.size(); ++index) terms.push_back(plan_term(index));
    for (const TermPlan& term : terms) {
      if (term.alpha == TermPlan::Alpha::after_sum) add_scaled(term);
    }
    start();
    std::vector<const TermPlan*> looped;
    for (const TermPlan& term : terms) {
      if (term.alpha == TermPlan::Alpha::after_sum) continue;
      if (term.loops.empty() || term.loops[0]->unroll == 0) {
        append(block_, reduce(term, 0, accumulators_));
      } else {
        looped.push_back(&term);
      }
    }
    // The steps of all terms are rolled together, since longer loops are cheaper.
    std::vector<Block> steps;
    for (const TermPlan* term : looped)
      std::ranges::move(steps_of(*term, 0, accumulators_), std::back_inserter(steps));
    if (!looped.empty())
      append(block_, roll(std::move(steps), empty_loop(x_, *looped[0]->loops[0]), nest_.roll_from));
    for (std::size_t v = 0; v < vectors_.size(); ++v) {
      split_chain(accumulators_[v], std::span(spare).subspan(v * spare_sums(), spare_sums()));
    }
    for (std::size_t v = 0; v < vectors_.size(); ++v) {
      move_to(x_, nest_, vectors_[v]);
      x_.store_result(block_, nest_, vectors_[v].shape, accumulators_[v], type_);
    }
    return std::move(block_);
  }

 private:
  [[nodiscard]] TermPlan plan_term(std::size_t index) const {
    const Term& term = sum_.terms[index];
    TermPlan plan{index};
    for (std::size_t i = first_register_loop(x_.program, nest_); i < nest_.loops.size(); ++i) {
      if (uses(x_.program, term, nest_.loops[i].axis)) plan.loops.push_back(&nest_.loops[i]);
    }
    for (const Access& input : term.inputs) plan.inlined.push_back(is_inlined(x_.program, term, input));
    if (is_literal(term.alpha, 1)) {
      plan.alpha = TermPlan::Alpha::one;
    } else if (is_literal(term.alpha, -1)) {
      plan.alpha = TermPlan::Alpha::minus_one;
    } else if (std::holds_alternative<ir::Number>(term.alpha) && ir::is_float(sum_.type) &&
               contains(plan.inlined, true)) {
      plan.alpha = TermPlan::Alpha::in_constant;
    } else {
      plan.alpha = plan.loops.empty() ? TermPlan::Alpha::each_product : TermPlan::Alpha::after_sum;
    }
    return plan;
  }

  // For each vector of a tile that has too few to hide the latency of an addition. Blocks of items, and a
  // device's threads, have other work meanwhile.
  [[nodiscard]] std::size_t spare_sums() const {
    constexpr std::size_t sums_in_flight = 8;
    constexpr std::size_t most_parts = 4;
    if (x_.program.item_axis != none || type_.lanes == 1 || !ir::is_float(type_.scalar)) return 0;
    return std::clamp<std::size_t>(sums_in_flight / vectors_.size(), 1, most_parts) - 1;
  }

  // Deals the products that are written out to several sums in turn.
  void split_chain(Var sum, std::span<const Var> spare) {
    constexpr std::size_t least_products = 4;  // of each sum
    std::vector<Accumulate*> chain;
    for (Op& op : block_) {
      auto* add = std::get_if<Accumulate>(&op.node);
      if (add != nullptr && add->sum == sum && !spare.empty()) chain.push_back(add);
    }
    const std::size_t parts = std::min(spare.size() + 1, chain.size() / least_products);
    if (parts < 2) return;
    for (std::size_t i = 0; i < chain.size(); ++i)
      chain[i]->sum = i % parts == 0 ? sum : spare[i % parts - 1];
    for (const Var part : spare.first(parts - 1)) {
      block_.insert(block_.begin(), {constant_of(part, type_, {number_of(sum_.type, 0)})});
      block_.push_back({Accumulate{sum, type_, part, none}});
    }
  }

  Block factored(const TileMatrix& matrix) {
    // They may all be spilled, and should then stay in L1.
    const int most_shared = (32 << 10) / (x_.vector_bytes * static_cast<int>(matrix.fibres.size()));
    const Fibres fibres{type_, matrix.fibres.size(),
                        [&](Block& block, std::size_t fibre, int input) {
                          move_to(x_, nest_, matrix.fibres[fibre][0]);
                          for (const auto& index : matrix.columns[input].point)
                            x_.point[index.first] = index.second;
                          return load(block, *matrix.columns[input].operand, matrix.fibres[fibre][0].shape);
                        },
                        [&](Block& block, std::size_t fibre, int row) {
                          move_to(x_, nest_, matrix.fibres[fibre][row]);
                          return starts_from_nothing() ? none
                                                       : old_value(block, matrix.fibres[fibre][row].shape);
                        },
                        [&](Block& block, std::size_t fibre, int row, Var sum) {
                          move_to(x_, nest_, matrix.fibres[fibre][row]);
                          x_.store_result(block, nest_, matrix.fibres[fibre][row].shape, sum, type_);
                        }};
    std::int64_t terms = 0;
    for (const Term& term : sum_.terms) terms += summed_points(term);
    return expand_fibres(x_, algebra::share_terms(matrix.graph, sum_.type, terms, most_shared), fibres,
                         nest_.factored_sums);
  }

  [[nodiscard]] std::int64_t summed_points(const Term& term) const {
    std::int64_t points = 1;
    for (const AxisId axis : axes_of(*matrix_term(x_.program, term)->matrix))
      points *= contains(nest_.tile_order, axis) ? 1 : x_.ranges[axis].end - x_.ranges[axis].begin;
    return points;
  }

  Var zero(Block& block) { return x_.literal(block, type_, number_of(sum_.type, 0)); }

  Var load(Block& block, const Access& access, VectorShape shape) {
    const Var value = x_.load(block, access, shape, access.buffer != nest_.result.buffer);
    return x_.convert(block, value, {x_.stored_type(access), type_.lanes}, sum_.type);
  }

  // The values that one step has loaded, by operand and place.
  using Loaded = std::vector<std::pair<std::array<std::int64_t, 2>, Var>>;

  template <class Make>
  Var once(Loaded& loaded, std::int64_t operand, const Access* access, Make&& make) {
    std::int64_t place = 0;
    for (const AxisId axis : nest_.tile_order) {
      if (access != nullptr && uses(x_.program, *access, axis))
        place = place * x_.program.extents[axis] + x_.point[axis];
    }
    const std::array key{operand, place};
    const auto found = std::ranges::find(loaded, key, &Loaded::value_type::first);
    return found != loaded.end() ? found->second : loaded.emplace_back(key, make()).second;
  }

  Var scale(Block& block, Loaded& loaded, const Scale& factor, VectorShape shape) {
    const auto* access = std::get_if<Access>(&factor);
    return once(loaded, none, access, [&] {
      return access != nullptr ? load(block, *access, shape)
                               : x_.literal(block, type_, std::get<ir::Number>(factor));
    });
  }

  Var inlined(Block& block, const Access& access, VectorShape shape, const ir::Number* alpha) {
    const bool per_lane = uses(x_.program, access, shape.axis);
    std::vector<ir::Number> values(per_lane ? shape.lanes : 1, number_of(sum_.type, 0));
    for (int lane = 0; lane < (per_lane ? shape.count : 1); ++lane) {
      if (per_lane) x_.point[shape.axis] += lane;
      values[lane] = constant_at(x_, access, sum_.type, alpha);
      if (per_lane) x_.point[shape.axis] -= lane;
    }
    const Var result = x_.fresh();
    block.push_back({constant_of(result, type_, std::move(values), per_lane)});
    return result;
  }

  // The products of one point of the term's sum, for the whole tile.
  Block step(const TermPlan& plan, const std::vector<Var>& sums) {
    const Term& term = sum_.terms[plan.index];
    const std::vector<Mask>& masks = plan_.zeros.inputs[plan.index];
    const auto scaled = plan.alpha == TermPlan::Alpha::in_constant
                            ? std::ranges::find(plan.inlined, true) - plan.inlined.begin()
                            : none;
    Block block;
    Loaded loaded;
    for (std::size_t v = 0; v < vectors_.size(); ++v) {
      move_to(x_, nest_, vectors_[v]);
      if (!std::ranges::all_of(masks, [&](const Mask& mask) { return mask.at(x_.point); })) continue;
      const VectorShape shape = vectors_[v].shape;
      std::array<Var, 2> factors{none, none};
      for (std::int64_t i = 0; i < std::ssize(term.inputs); ++i) {
        const Access& input = term.inputs[i];
        factors.at(i) = once(loaded, i, &input, [&] {
          return plan.inlined[i]
                     ? inlined(block, input, shape, i == scaled ? &std::get<ir::Number>(term.alpha) : nullptr)
                     : load(block, input, shape);
        });
      }
      if (plan.alpha == TermPlan::Alpha::each_product) {
        if (factors[1] != none)
          factors[0] = x_.compute(block, ir::ScalarOp::mul, type_, factors[0], factors[1]);
        factors[1] = scale(block, loaded, term.alpha, shape);
      }
      block.push_back(
          {Accumulate{sums[v], type_, factors[0], factors[1], plan.alpha == TermPlan::Alpha::minus_one}});
    }
    return block;
  }

  [[nodiscard]] std::int64_t roll_from(const TermPlan& term, std::size_t depth) const {
    if (term.loops[depth]->unroll == 0) return INT64_MAX;
    return depth + 1 == term.loops.size() ? nest_.roll_from : 2;
  }

  std::vector<Block> steps_of(const TermPlan& term, std::size_t depth, const std::vector<Var>& sums) {
    const Loop& loop = *term.loops[depth];
    return expand_tiles(x_, loop, plan_.changes.at(loop.axis), roll_from(term, depth),
                        [&] { return reduce(term, depth + 1, sums); });
  }

  Block reduce(const TermPlan& term, std::size_t depth, const std::vector<Var>& sums) {
    if (depth == term.loops.size()) return step(term, sums);
    std::vector<Block> steps = steps_of(term, depth, sums);
    return roll(std::move(steps), empty_loop(x_, *term.loops[depth]), roll_from(term, depth));
  }

  // Its sum has accumulators of its own; for the first such term they are the only ones alive.
  void add_scaled(const TermPlan& term) {
    std::vector<Var> partial(vectors_.size());
    for (Var& sum : partial) sum = zero(block_);
    append(block_, reduce(term, 0, partial));
    const bool starts = accumulators_.empty();
    Loaded alpha;
    for (std::size_t v = 0; v < vectors_.size(); ++v) {
      move_to(x_, nest_, vectors_[v]);
      if (starts) accumulators_.push_back(old_value(block_, vectors_[v].shape));
      const Var factor = scale(block_, alpha, sum_.terms[term.index].alpha, vectors_[v].shape);
      block_.push_back({Accumulate{accumulators_[v], type_, partial[v], factor}});
    }
  }

  void start() {
    for (std::size_t v = accumulators_.size(); v < vectors_.size(); ++v) {
      move_to(x_, nest_, vectors_[v]);
      accumulators_.push_back(old_value(block_, vectors_[v].shape));
    }
  }

  [[nodiscard]] bool starts_from_nothing() const { return first_ && !plan_.zeros.old.at(x_.point); }

  Var old_value(Block& block, VectorShape shape) {
    if (starts_from_nothing()) return zero(block);
    const Var old = load(block, nest_.result, shape);
    if (!first_ || is_literal(sum_.beta, 1)) return old;
    const Var beta = scale(block, beta_, sum_.beta, shape);
    if (std::holds_alternative<ir::Number>(sum_.beta))
      return x_.compute(block, ir::ScalarOp::mul, type_, old, beta);
    // A beta of 0 must neither let a NaN through nor be multiplied with one that signals.
    const Var nothing = zero(block);
    const Var is_zero =
        x_.compute(block, ir::ScalarOp::cmp_eq, {truth_for(sum_.type), type_.lanes}, beta, nothing);
    const auto unless_zero = [&](Var value) {
      return x_.compute(block, ir::ScalarOp::select, type_, is_zero, nothing, value);
    };
    const Var kept = unless_zero(old);
    return x_.compute(block, ir::ScalarOp::mul, type_, kept, unless_zero(beta));
  }

  Expansion& x_;
  const NestPlan& plan_;
  const Nest& nest_;
  const SumBody& sum_;
  ValueType type_;
  bool first_ = true;  // no earlier tile of an outer loop has added to the result
  std::vector<TileVector> vectors_;
  std::vector<Var> accumulators_;
  Loaded beta_;
  Block block_;
};

}  // namespace

Block expand_tile(Expansion& expansion, const NestPlan& plan, const SumBody& sum) {
  return SumTile(expansion, plan, sum).expand();
}

}  // namespace tensir::lower
