#include "lower/print_loops.h"

#include <fmt/format.h>

#include <map>

#include "algebra/spelling.h"
#include "lower/library/libraries.h"
#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

class Printer {
 public:
  explicit Printer(const Program& program) : program_(program), ranges_(program.extents) {}

  std::string print() {
    line(program_.item_axis == none
             ? fmt::format("@{}", program_.name)
             : fmt::format("@{}, {} items at a time", program_.name, block_items(program_)));
    ++depth_;
    for (const Buffer& buffer : program_.buffers) {
      if (buffer.stored_dense) line(fmt::format("store {} dense", buffer.name));
    }
    for (const Prefetching& prefetch : program_.prefetches) {
      line(fmt::format("prefetch {}, {} ahead{}", name(prefetch.group), prefetch.blocks_ahead,
                       prefetch.into_l1 ? ", into L1" : ""));
    }
    if (program_.prefetch_from > 1) line(fmt::format("prefetch only from {} items", program_.prefetch_from));
    print(program_.body);
    return text_;
  }

 private:
  void line(const std::string& text) { text_ += std::string(2 * depth_, ' ') + text + '\n'; }
  [[nodiscard]] const std::string& name(BufferId id) const { return program_.buffers[id].name; }

  [[nodiscard]] std::string spell_mask(BufferId mask) const {
    return mask == none ? "" : " where " + name(mask);
  }

  std::string spell_term(const Term& term) {
    std::vector<std::string> factors;
    if (!is_literal(term.alpha, 1)) factors.push_back(spelling_.of_scale(term.alpha));
    for (const Access& input : term.inputs) factors.push_back(spelling_.of(input));
    return fmt::format("{}", fmt::join(factors, " * "));
  }

  void open(const Loop& loop, bool reduces) {
    std::string text = fmt::format("{} {} < {}", loop.parallel ? "parallel" : (reduces ? "sum" : "for"),
                                   loop.name, ranges_[loop.axis]);
    if (loop.step != 1) text += fmt::format(" by {}", loop.step);
    if (loop.unroll == 0) text += ", unrolled";
    if (loop.unroll > 1) text += fmt::format(", unrolled by {}", loop.unroll);
    if (loop.hoists) text += ", hoisting";
    if (loop.lookahead > 0) text += fmt::format(", looking {} ahead", loop.lookahead);
    if (loop.structural) text += ", structural";
    line(text);
    ranges_[loop.axis] = std::min(ranges_[loop.axis], loop.step);
    axis_names_[loop.axis] = loop.name;
    ++depth_;
  }

  void print_tile(const Nest& nest) {
    std::vector<std::string> sizes;
    for (const AxisId axis : nest.tile_order) {
      if (ranges_[axis] == 1) continue;
      sizes.push_back(
          fmt::format("{}={}{}{}", axis_names_[axis], ranges_[axis],
                      axis == nest.vector_axis ? fmt::format(" in vectors of {}", nest.lanes) : "",
                      axis == nest.clustered ? " clustered" : ""));
    }
    if (!sizes.empty()) line(fmt::format("registers {}", fmt::join(sizes, ", ")));
  }

  void print_body(const Nest& nest, const SumBody& sum) {
    const std::string result = spelling_.of(nest.result);
    if (!is_literal(sum.beta, 1)) {
      const bool split =
          std::ranges::any_of(outer_axes_, [&](AxisId a) { return is_reduction(program_, nest, a); });
      line(fmt::format("{} {} {}{}", result, is_literal(sum.beta, 0) ? "=" : "*=",
                       spelling_.of_scale(sum.beta), split ? ", the first time" : ""));
    }
    for (const Term& term : sum.terms) {
      const std::size_t depth = depth_;
      for (std::size_t i = first_register_loop(program_, nest); i < nest.loops.size(); ++i) {
        if (uses(program_, term, nest.loops[i].axis)) open(nest.loops[i], true);
      }
      line(fmt::format("{} += {}", result, spell_term(term)));
      depth_ = depth;
    }
  }

  void print_body(const Nest& nest, const MapBody& map) {
    for (const std::string& text :
         spelling_.lines_of(map, nest.result, nest.fold, nest.more_results, std::identity()))
      line(text);
  }

  static std::string spell_call(const Nest& nest, const LibraryCall& call) {
    const auto names = [&](const std::vector<AxisId>& axes) {
      std::vector<std::string> list(axes.size());
      std::ranges::transform(axes, list.begin(), [&](AxisId axis) {
        return std::ranges::find(nest.loops, axis, &Loop::axis)->name;
      });
      return fmt::format("({})", fmt::join(list, " "));
    };
    return fmt::format(" by {}, rows {}, columns {}, sum {}", traits_of(call.library).name, names(call.rows),
                       names(call.columns), names(call.depth));
  }

  void print(const Nest& nest) {
    line(nest.name + spell_mask(nest.mask) +
         (nest.roll_from == default_roll_from ? ":" : fmt::format(": rolled from {}", nest.roll_from)) +
         (nest.factored_sums == 0 ? "" : fmt::format(" factored, {} sums at once", nest.factored_sums)) +
         (nest.call ? spell_call(nest, *nest.call) : ""));
    ++depth_;
    for (std::size_t i = 0; i < first_register_loop(program_, nest); ++i) {
      open(nest.loops[i], is_reduction(program_, nest, nest.loops[i].axis));
      outer_axes_.push_back(nest.loops[i].axis);
    }
    print_tile(nest);
    std::visit([&](const auto& body) { print_body(nest, body); }, nest.body);
  }

  void print(const Band& band) {
    if (band.loops.empty()) {
      line(band.structural ? "parallel, structural" : "parallel");
      ++depth_;
    }
    for (const Loop& loop : band.loops) {
      open(loop, false);
      outer_axes_.push_back(loop.axis);
    }
    print(band.body);
  }

  void print(const Repeat& repeat) {
    line(fmt::format("repeat {} from {} to {}", name(repeat.counter), repeat.begin, repeat.end));
    ++depth_;
    print(repeat.body);
  }

  void print(const Branch& branch) {
    const bool masks = program_.item_axis != none && program_.buffers[branch.condition].varies;
    line((masks ? "if any " : "if ") + name(branch.condition));
    ++depth_;
    print(branch.then_body);
    if (branch.else_body.empty()) return;
    --depth_;
    line("else");
    ++depth_;
    print(branch.else_body);
  }

  void print(const Transfer& transfer) {
    for (const AxisId axis : axes_of(transfer.home)) axis_names_[axis] = ":";
    const bool whole = is_static(transfer.home) && !program_.buffers[transfer.home.buffer].shifted;
    const std::string home = whole ? name(transfer.home.buffer) : spelling_.of(transfer.home);
    const std::string& copy = name(transfer.copy.buffer);
    const bool in = transfer.direction == Transfer::Direction::in;
    line(fmt::format("{} {} transposed {}{}", in ? copy : home,
                     transfer.direction == Transfer::Direction::add ? "+=" : "=", in ? home : copy,
                     spell_mask(transfer.mask)));
  }

  void print(const Statements& statements) {
    for (const Statement& statement : statements) {
      const std::size_t depth = depth_;
      const std::size_t outer = outer_axes_.size();
      const std::vector<std::int64_t> ranges = ranges_;
      name_axes(statement);
      std::visit([&](const auto& node) { print(node); }, statement.node);
      depth_ = depth;
      outer_axes_.resize(outer);
      ranges_ = ranges;
    }
  }

  // An axis goes by the name of its innermost loop, which may be opened after the axis is first spelled.
  void name_axes(const Statement& statement) {
    if (const auto* nest = std::get_if<Nest>(&statement.node)) {
      for (const Loop& loop : nest->loops) axis_names_[loop.axis] = loop.name;
    }
  }

  const Program& program_;
  std::vector<std::int64_t> ranges_;
  std::map<AxisId, std::string> axis_names_;
  algebra::Spelling spelling_{program_.buffers, [this](AxisId axis) { return axis_names_[axis]; }};
  std::vector<AxisId> outer_axes_;
  std::string text_;
  std::size_t depth_ = 0;
};

}  // namespace

std::string print_loops(const Program& program) { return Printer(program).print(); }

}  // namespace tensir::lower
