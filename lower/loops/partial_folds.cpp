#include "lower/loops/partial_folds.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

// Enough vectors to hide the latency of a fold through memory.
constexpr std::int64_t most_parts = 64;

Access& input_of(Nest& nest) { return std::get<Access>(std::get<MapBody>(nest.body).values.back().source); }

class PartialFold {
 public:
  PartialFold(Program& program, Nest nest, int region)
      : program_(program), nest_(std::move(nest)), region_(region) {
    for (const Loop& loop : nest_.loops) {
      const std::int64_t extent = program.extents[loop.axis];
      if (uses(program, nest_.result, loop.axis)) {
        entries_ *= extent;
      } else if (extent > 1) {
        reduced_.push_back(loop.axis);
        terms_ *= extent;
      }
    }
    std::ranges::stable_sort(reduced_, {},
                             [&](AxisId axis) { return stride_along(program, input_of(nest_), axis); });
  }

  void add_to(Statements& out, ItemsRun items) {
    const bool is_shared = is_shared_result(program_.parameters, program_.buffers[nest_.result.buffer]);
    const bool spans_items = is_shared && is_static(nest_.result) && items == ItemsRun::in_turn;
    // Parts that only one item uses must be worth starting and joining.
    const std::int64_t room = std::min(most_parts / entries_, spans_items ? terms_ : terms_ / 8);
    if (!spans_items && room < 4 && (!is_shared || terms_ == 1))
      return out.push_back(make_statement(program_, nest_));

    const Nest whole = nest_;
    const std::optional<Nest> rest = choose_parts(std::max<std::int64_t>(room, 1));
    add_buffer_of_parts(whole, spans_items);
    Statements& ends = spans_items ? program_.around_items : out;
    const auto add = [&](Statements& to, Nest nest, Nest::Blocks blocks) {
      if (spans_items) nest.runs_in = blocks;
      to.push_back(make_statement(program_, with_own_axes(std::move(nest))));
    };
    add(ends, start(), Nest::Blocks::first);
    add(out, into_parts(nest_, parts_), Nest::Blocks::all);
    if (rest) add(out, into_parts(*rest, {rest->loops.back().axis}), Nest::Blocks::all);
    if (width_ > 1) add(ends, join(whole), Nest::Blocks::last);
    add(ends, finish(whole, spans_items), Nest::Blocks::last);
  }

 private:
  // The fastest of the reduced axes get parts of their own. One that is too long is cut, which may leave a
  // rest.
  std::optional<Nest> choose_parts(std::int64_t room) {
    for (const AxisId axis : reduced_) {
      if (width_ * program_.extents[axis] > room) break;
      parts_.push_back(axis);
      width_ *= program_.extents[axis];
    }
    if (!parts_.empty() || reduced_.empty() || room < 2) return std::nullopt;
    const AxisId cut = reduced_.front();
    const std::int64_t extent = program_.extents[cut];
    width_ = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(room)));
    std::optional<Nest> rest;
    if (extent % width_ != 0) {
      rest = part_of(nest_, cut, extent / width_ * width_, 1, extent % width_);
      rest->name += "/rest";
    }
    nest_ = part_of(nest_, cut, 0, extent / width_, width_);
    parts_ = {nest_.loops.back().axis};
    return rest;
  }

  // Over `runs` runs of `length` indices of the axis from `first` on, with the loop within a run last.
  Nest part_of(Nest nest, AxisId axis, std::int64_t first, std::int64_t runs, std::int64_t length) {
    const AxisId run = add_axis(program_, runs);
    const AxisId within = add_axis(program_, length);
    for (Coordinate& coordinate : input_of(nest).coordinates) {
      for (const auto& term : std::exchange(coordinate.axes, {})) {
        coordinate.axes.emplace_back(term.first == axis ? within : term.first, term.second);
        if (term.first != axis) continue;
        coordinate.offset += first * term.second;
        if (runs > 1) coordinate.axes.emplace_back(run, length * term.second);
      }
    }
    Loop& loop = *std::ranges::find(nest.loops, axis, &Loop::axis);
    const Loop inner{loop.name, within};
    loop = {fmt::format("{}{}", loop.name, length), run};
    nest.loops.push_back(inner);
    return nest;
  }

  // Flat, with the parts of one entry side by side.
  void add_buffer_of_parts(const Nest& whole, bool spans_items) {
    Buffer buffer{whole.name + "/parts",
                  program_.buffers[whole.result.buffer].scalar,
                  Home::temporary,
                  {entries_ * width_},
                  {1}};
    buffer.varies = true;
    buffer.spans_items = spans_items;
    buffer.region = spans_items ? 0 : region_;
    first_part_ = {add_buffer(program_, std::move(buffer)), {{}}};
    std::int64_t stride = width_;
    for (const AxisId axis : axes_of(whole.result)) {
      first_part_.coordinates[0].axes.emplace_back(axis, stride);
      stride *= program_.extents[axis];
    }
  }

  [[nodiscard]] ir::ScalarType type() const { return program_.buffers[first_part_.buffer].scalar; }

  Nest start() {
    const AxisId all = add_axis(program_, entries_ * width_);
    return make_nest(nest_.name + "/start", {first_part_.buffer, {along(all)}},
                     MapBody{{{type(), neutral_of(nest_.fold.value(), type())}}}, {all}, {"part"});
  }

  // The loops that the parts lack go outermost, and the others follow the parts' memory.
  Nest into_parts(Nest nest, const std::vector<AxisId>& axes) {
    nest.result = first_part_;
    std::int64_t stride = 1;
    for (const AxisId axis : axes) {
      nest.result.coordinates[0].axes.emplace_back(axis, stride);
      stride *= program_.extents[axis];
    }
    std::ranges::stable_sort(nest.loops, std::greater<>(), [&](const Loop& loop) {
      const bool is_kept = uses(program_, nest.result, loop.axis);
      return std::pair(!is_kept, stride_along(program_, is_kept ? nest.result : input_of(nest), loop.axis));
    });
    nest.tile_order.clear();
    for (const Loop& loop : nest.loops) {
      if (uses(program_, nest.result, loop.axis)) nest.tile_order.push_back(loop.axis);
    }
    return nest;
  }

  // With the whole fold's loops over its result.
  Nest fold_of(const Nest& whole, const char* ending, Access result, Access input) {
    Nest nest{whole.name + ending, std::move(result), MapBody{{{type(), std::move(input)}}}, whole.loops,
              whole.tile_order};
    std::erase_if(nest.loops, [&](const Loop& loop) { return !contains(whole.tile_order, loop.axis); });
    nest.fold = whole.fold;
    return nest;
  }

  Nest join(const Nest& whole) {
    Access others = first_part_;
    others.coordinates[0].offset = 1;
    const AxisId part = others.coordinates[0].axes.emplace_back(add_axis(program_, width_ - 1), 1).first;
    Nest nest = fold_of(whole, "/parts", first_part_, others);
    nest.loops.push_back({"part", part});
    return nest;
  }

  Nest finish(const Nest& whole, bool spans_items) {
    Access result = whole.result;
    // A buffer of its own for the same memory, which no step can flatten behind this nest's back.
    if (spans_items) result.buffer = add_buffer(program_, Buffer(program_.buffers[result.buffer]));
    return fold_of(whole, "/end", result, first_part_);
  }

  Nest with_own_axes(Nest nest) {
    for (const Loop& loop : std::vector(nest.loops))
      replace_axis(nest, loop.axis, add_axis(program_, program_.extents[loop.axis]));
    return nest;
  }

  Program& program_;
  Nest nest_;
  int region_;
  std::vector<AxisId> reduced_;  // the fastest first
  std::vector<AxisId> parts_;    // those of them that the parts keep
  std::int64_t entries_ = 1;     // of the result
  std::int64_t terms_ = 1;       // of each entry
  std::int64_t width_ = 1;       // the parts of each entry
  Access first_part_;            // over the result's axes
};

void add_partial_folds(Program& program, Statements& statements, int region, ItemsRun items) {
  Statements rewritten;
  for (Statement& statement : statements) {
    if (auto* repeat = std::get_if<Repeat>(&statement.node))
      add_partial_folds(program, repeat->body, repeat->region, items);
    if (auto* branch = std::get_if<Branch>(&statement.node)) {
      add_partial_folds(program, branch->then_body, branch->then_region, items);
      add_partial_folds(program, branch->else_body, branch->else_region, items);
    }
    auto* nest = std::get_if<Nest>(&statement.node);
    if (nest != nullptr && nest->fold && lookup_in(program, nest->result) == none) {
      PartialFold(program, std::move(*nest), region).add_to(rewritten, items);
    } else {
      rewritten.push_back(std::move(statement));
    }
  }
  statements = std::move(rewritten);
}

}  // namespace

void add_partial_folds(Program& program, ItemsRun items) {
  add_partial_folds(program, program.body, 0, items);
}

ir::Number neutral_of(ir::Fold fold, ir::ScalarType type) {
  if (ir::is_float(type)) return fold == ir::Fold::add ? -0.0 : std::nan("");
  const int spare_bits = 64 - 8 * ir::size_of(type);
  if (fold == ir::Fold::add) return std::int64_t{0};
  if (ir::is_signed_integer(type)) return (fold == ir::Fold::min ? INT64_MAX : INT64_MIN) >> spare_bits;
  return static_cast<std::int64_t>(fold == ir::Fold::min ? UINT64_MAX >> spare_bits : 0);
}

}  // namespace tensir::lower
