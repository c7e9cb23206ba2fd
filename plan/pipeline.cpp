#include "plan/pipeline.h"

#include <array>

#include "lower/library/gemm_shape.h"
#include "lower/vector/lane_pieces.h"
#include "lower/vector/vector_walk.h"

namespace tensir::plan {
namespace {

double arithmetic_of(const Compute& compute) {
  if (compute.op == ir::ScalarOp::div || compute.op == ir::ScalarOp::sqrt) return 10;
  return compute.op > ir::ScalarOp::sqrt || compute.op == ir::ScalarOp::rem ? 30 : 1;
}

class Pipeline {
 public:
  explicit Pipeline(const Target& target) : target_(target) {}

  void run(const Block& block) {
    for (const Op& op : block) std::visit([&](const auto& node) { run(node, op); }, op.node);
  }
  [[nodiscard]] double cycles() const { return retired_ + elsewhere_; }

 private:
  static constexpr double width = 6;
  static constexpr double load_latency = 7;
  static constexpr std::size_t window = 192;

  struct Port {
    double free = 0;
    double take(double from, double cycles) { return free = std::max(free, from) + cycles; }
  };

  // When the op enters the window.
  double dispatch() { return dispatched_ = std::max(dispatched_ + 1 / width, in_window_.at(next_)); }

  void finish(const Op& op, double start, double latency) {
    for_each_use(op, [&](Var used) { start = std::max(start, ready(used)); });
    const auto* add = std::get_if<Accumulate>(&op.node);
    if (const Var* result = add != nullptr ? &add->sum : defined_by(op)) ready(*result) = start + latency;
    in_window_.at(next_) = retired_ = std::max(retired_, start + latency);
    next_ = (next_ + 1) % window;
  }

  double& ready(Var variable) {
    if (variable >= std::ssize(ready_)) ready_.resize(2 * static_cast<std::size_t>(variable) + 1);
    return ready_[variable];
  }

  void compute(const Op& op, double operations) {
    finish(op, arithmetic_.take(dispatch(), operations / target_.arithmetic_per_cycle),
           std::max<double>(target_.arithmetic_latency, 2 * operations));
  }

  void move(const Op& op, Port& port, double pieces, double per_cycle, double latency) {
    const double from = dispatch();
    if (pieces > 1) arithmetic_.take(from, (pieces - 1) / target_.arithmetic_per_cycle);
    finish(op, port.take(from, pieces / per_cycle), latency);
  }

  void run(const Load& load, const Op& op) {
    move(op, loads_, memory_operations(load.lanes, load.type, target_), target_.loads_per_cycle,
         load_latency);
  }
  void run(const Store& store, const Op& op) {
    move(op, stores_, memory_operations(store.lanes, store.type, target_), 1, 1);
  }
  void run(const Fold& /*fold*/, const Op& op) {
    loads_.take(dispatch(), 1.0 / target_.loads_per_cycle);
    move(op, stores_, 1, 1, 1);
  }
  void run(const Constant& constant, const Op& op) {
    if (constant.values->size() == 1 &&
        (!ir::is_float(constant.type.scalar) || is_literal(constant.values->front(), 0)))
      return finish(op, dispatch(), 0);
    move(op, loads_, 1, target_.loads_per_cycle, load_latency);
  }
  void run(const Compute& node, const Op& op) {
    // Nearly all casts are copies, and a negation mostly becomes a part of the next addition.
    if (node.op == ir::ScalarOp::cast || node.op == ir::ScalarOp::neg) return finish(op, dispatch(), 0);
    compute(op, arithmetic_of(node));
  }
  void run(const Accumulate& add, const Op& op) { compute(op, target_.has_fma || add.b == none ? 1 : 2); }
  void run(const Shuffle& /*shuffle*/, const Op& op) { compute(op, 1); }
  void run(const Section& section, const Op& /*op*/) { run(section.body); }
  void run(const Gemm& gemm, const Op& /*op*/) {
    elsewhere_ += flops_of(*gemm.shape) * ir::size_of(gemm.shape->scalar) /
                  (target_.vector_bytes * target_.arithmetic_per_cycle);
  }
  void run(const If& choice, const Op& /*op*/) {
    const double before = cycles();
    run(choice.then_body);
    run(choice.else_body);
    elsewhere_ -= (cycles() - before) / 2;
  }
  // Once the window is full, all trips take equally long.
  void run(const For& loop, const Op& op) {
    const auto length = static_cast<std::int64_t>(loop.body.size()) + 2;
    const std::int64_t to_fill = 1 + static_cast<std::int64_t>(window) / length;
    const bool is_innermost = op_count(loop.body) + 2 == length;
    const std::int64_t first = std::min(trips(loop), is_innermost ? to_fill : 0);
    const std::int64_t second = std::min(trips(loop) - first, is_innermost ? to_fill : 1);
    const auto run_trips = [&](std::int64_t count) {
      for (std::int64_t trip = 0; trip < count; ++trip) {
        finish(op, dispatch(), 0);
        dispatch();
        run(loop.body);
      }
    };
    // Where the data ends a loop, the core guesses wrong, and all that it has begun since is lost.
    if (loop.condition != none) elsewhere_ += window / width + load_latency;
    run_trips(first);
    const double before = cycles();
    run_trips(second);
    if (second > 0) {
      elsewhere_ += (cycles() - before) * static_cast<double>(trips(loop) - first - second) /
                    static_cast<double>(second);
    }
  }
  template <class Node>
  void run(const Node& /*node*/, const Op& op) {
    finish(op, dispatch(), 0);
  }

  const Target& target_;
  Port arithmetic_;
  Port loads_;
  Port stores_;
  double dispatched_ = 0;
  double retired_ = 0;
  double elsewhere_ = 0;                    // in trips and calls that are not followed op by op
  std::array<double, window> in_window_{};  // when each op retires
  std::size_t next_ = 0;
  std::vector<double> ready_;  // for each variable
};

}  // namespace

double pipeline_cycles(const Block& block, const Target& target) {
  Pipeline pipeline(target);
  pipeline.run(block);
  return pipeline.cycles();
}

double memory_operations(const Lanes& lanes, ValueType type, const Target& target) {
  if (lanes.kind == Lanes::Kind::scattered)
    return static_cast<double>(type.lanes) / lanes_in_piece(lanes, type);
  return lanes.kind == Lanes::Kind::same || lanes.count == type.lanes || target.has_masks ? 1 : 2;
}

}  // namespace tensir::plan
