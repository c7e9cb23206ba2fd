// `repeat`, and the bounds of what it carries from pass to pass. docs/accuracy.md has the rule.
#include <algorithm>
#include <array>
#include <utility>

#include "interp/machine.h"

namespace tensir::interp {
namespace {

using Cells = std::vector<Cell>;

// How many passes are followed that only another implementation may run.
constexpr std::int64_t most_further_passes = 1000;

// Sets a flag while it lives.
class Raised {
 public:
  Raised(bool& flag, bool raises) : flag_(flag), before_(std::exchange(flag, flag || raises)) {}
  ~Raised() { flag_ = before_; }
  Raised(const Raised&) = delete;
  Raised& operator=(const Raised&) = delete;

 private:
  bool& flag_;
  bool before_;
};

// Three points on a line say nothing of what such a function does between them.
bool jumps(ir::ScalarOp op) {
  using enum ir::ScalarOp;
  constexpr std::array all{rem, fmod, remainder, floor, ceil, trunc, round, rint, nearbyint, logb, copysign};
  return std::ranges::find(all, op) != all.end();
}

// The number of the type at the edge of the cell's range, and at least two steps from its value.
Cell edge_of(const Cell& x, double side, ir::ScalarType type) {
  const FloatFormat& format = format_of(type);
  const double edge = x.value + side * (x.error + 4 * format.unit * std::abs(x.value) + format.smallest);
  return float_cell(type == ir::ScalarType::f32 ? static_cast<float>(edge) : edge);
}

// How far a result moves from `middle` over one start's range; infinite unless it does so along a line.
double reach(const Cell& below, const Cell& middle, const Cell& above) {
  if (!is_ordinary(below) || !is_ordinary(middle) || !is_ordinary(above)) return infinity;
  const double noise = middle.error + std::max(below.error, above.error);
  const double down = below.value - middle.value;
  const double up = above.value - middle.value;
  const double moved = std::max(std::abs(down), std::abs(up));
  return std::abs(down + up) <= moved / 8 + 2 * noise ? 1.25 * moved + noise : infinity;
}

}  // namespace

Machine::Pass Machine::run_pass(const ir::Repeat& repeat, const Cells& starts) {
  count_terms(1 + std::ssize(repeat.body.instructions), 10);
  const std::vector<ir::ValueId>& parameters = repeat.body.parameters;
  for (std::size_t n = 0; n < starts.size(); ++n) define(parameters[n], starts[n]);
  run(repeat.body);
  Pass pass{{}, repeat.until ? scalar(*repeat.until, ir::ScalarType::truth) : integer_cell(0)};
  for (std::size_t n = 0; n < starts.size(); ++n) {
    // How often a pass runs is no part of the program's text.
    pass.yielded.emplace_back(scalar(repeat.yielded[n], ir::scalar_of(type_of(parameters[n])))).is_fixed =
        false;
  }
  return pass;
}

// Bounds that pass through each operation add up, also where an iteration contracts. So the pass is run again
// from the middle and the edges of its starts' ranges.
void Machine::tighten(const ir::Repeat& repeat, const Cells& starts, Cells& yielded) {
  const auto type_at = [&](std::size_t n) { return ir::scalar_of(type_of(repeat.body.parameters[n])); };
  const auto is_step = [&](const ir::Instruction& instruction) {
    const auto* op = std::get_if<ir::Scalar>(&instruction.operation);
    if (op == nullptr) return true;  // a loop within
    const auto is_inexact = [&](const ir::Operand& operand) { return !scalar(operand, op->type).is_exact; };
    if (jumps(op->op)) return std::ranges::any_of(op->operands, is_inexact);
    if (op->op != ir::ScalarOp::select && op->op != ir::ScalarOp::cast) return false;
    const ir::ScalarType type = op->op == ir::ScalarOp::select ? ir::ScalarType::truth : op->type;
    return !ir::is_float(type) && !scalar(op->operands[0], type).is_exact;
  };
  if (std::ranges::any_of(repeat.body.instructions, is_step)) return;
  Cells middle = starts;
  std::vector<std::size_t> inexact;
  for (std::size_t n = 0; n < starts.size(); ++n) {
    if (starts[n].is_exact) continue;
    if (!ir::is_float(type_at(n)) || !is_ordinary(starts[n])) return;
    middle[n] = float_cell(starts[n].value);
    inexact.push_back(n);
  }
  if (inexact.empty()) return;

  const Raised speculating(is_speculating_, true);
  std::vector<double> errors;
  try {
    const Cells centre = run_pass(repeat, middle).yielded;
    for (const Cell& cell : centre) errors.push_back(cell.error);
    for (const std::size_t n : inexact) {
      const auto from_edge = [&](double side) {
        Cells moved = middle;
        moved[n] = edge_of(starts[n], side, type_at(n));
        return run_pass(repeat, moved).yielded;
      };
      const Cells below = from_edge(-1);
      const Cells above = from_edge(1);
      for (std::size_t r = 0; r < errors.size(); ++r) errors[r] += reach(below[r], centre[r], above[r]);
    }
  } catch (const ir::Error&) {
    return;
  }
  for (std::size_t r = 0; r < errors.size(); ++r) {
    if (ir::is_float(type_at(r)) && is_ordinary(yielded[r]) && errors[r] > 0 && errors[r] < bound(yielded[r]))
      yielded[r] = float_cell(yielded[r].value, errors[r]);
  }
}

void Machine::execute(const ir::Repeat& repeat) {
  const auto type_at = [&](std::size_t n) { return ir::scalar_of(type_of(repeat.results[n])); };
  Cells carried;
  for (std::size_t n = 0; n < repeat.starts.size(); ++n)
    carried.push_back(scalar(repeat.starts[n], type_at(n)));
  // Where `until` is too close to call, an implementation may end after another pass than we do.
  std::optional<Cells> ours;
  std::optional<Cells> theirs;
  const auto cover = [&](std::optional<Cells>& all, const Cells& more) {
    if (!all) all = more;
    for (std::size_t n = 0; n < more.size(); ++n) (*all)[n] = either((*all)[n], more[n], type_at(n));
  };
  const auto may_end = [&](bool we_do) { we_do && !ours ? void(ours = carried) : cover(theirs, carried); };
  const auto give_up = [&] {
    for (std::size_t n = 0; n < carried.size(); ++n)
      carried[n] = ir::is_float(type_at(n)) ? unknown_cell(0) : integer_cell(0, infinity);
  };
  for (std::int64_t done = 0, further = 0; done < repeat.passes; ++done) {
    if (ours && ++further > most_further_passes) {
      give_up();
      break;
    }
    const Raised speculating(is_speculating_, ours.has_value());
    Pass pass;
    try {
      pass = run_pass(repeat, carried);
    } catch (const ir::Error&) {
      if (!ours) throw;
      give_up();
      break;
    }
    tighten(repeat, carried, pass.yielded);
    carried = std::move(pass.yielded);
    if (pass.is_done.is_exact && pass.is_done.integer != 0) break;
    if (!pass.is_done.is_exact) may_end(pass.is_done.integer != 0);
  }
  may_end(true);
  if (theirs) cover(ours, *theirs);
  for (std::size_t n = 0; n < carried.size(); ++n) define(repeat.results[n], ours.value()[n]);
}

}  // namespace tensir::interp
