#include "plan/cost_model.h"

#include <cmath>

#include "lower/analysis/memory.h"
#include "lower/library/gemm_shape.h"
#include "lower/loops/queries.h"
#include "lower/vector/lane_pieces.h"
#include "lower/vector/vector_walk.h"
#include "plan/sparse_factors.h"

namespace tensir::plan {
namespace {

constexpr double issued_per_cycle = 5;
constexpr double cycles_to_start_loop = 4;
constexpr double cycles_to_fetch_op = 0.3;  // from L2, once for each run of the kernel's body
constexpr double slowdown_per_spill = 0.12;
constexpr double cycles_per_line = 1;

// What a stretch of code asks of each part of the core.
struct Pressure {
  double arithmetic = 0;
  double loads = 0;
  double stores = 0;
  double issued = 0;
  std::map<Var, double> chains;

  // Parts that are nearly as busy as the busiest get in its way, so this is a soft maximum.
  [[nodiscard]] double cycles(const Target& target, double share_of_latency) const {
    double chain = 0;
    for (const auto& sum : chains) chain = std::max(chain, sum.second);
    double total = 0;
    for (const double part :
         {arithmetic / target.arithmetic_per_cycle, loads / target.loads_per_cycle, stores,
          issued / issued_per_cycle, chain * target.arithmetic_latency * share_of_latency}) {
      total += std::pow(part, 6);
    }
    return std::pow(total, 1.0 / 6);
  }
};

double memory_operations(const Lanes& lanes, ValueType type, const Target& target) {
  if (lanes.kind == Lanes::Kind::scattered)
    return static_cast<double>(type.lanes) / lanes_in_piece(lanes, type);
  return lanes.kind == Lanes::Kind::same || lanes.count == type.lanes || target.has_masks ? 1 : 2;
}

double arithmetic_of(const Compute& compute) {
  if (compute.op == ir::ScalarOp::div || compute.op == ir::ScalarOp::sqrt) return 10;
  return compute.op > ir::ScalarOp::sqrt || compute.op == ir::ScalarOp::rem ? 30 : 1;
}

double run_cycles(const Block& block, const Target& target, bool repeats) {
  Pressure pressure;
  double inner = 0;
  for (const Op& op : block) {
    pressure.issued += 1;
    std::visit(Overloaded{[&](const Load& load) {
                            const double count = memory_operations(load.lanes, load.type, target);
                            pressure.loads += count;
                            pressure.arithmetic += count - 1;
                          },
                          [&](const Store& store) {
                            const double count = memory_operations(store.lanes, store.type, target);
                            pressure.stores += count;
                            pressure.arithmetic += count - 1;
                          },
                          [&](const Constant& constant) {
                            const bool is_zero =
                                constant.values->size() == 1 && is_literal(constant.values->front(), 0);
                            pressure.loads += ir::is_float(constant.type.scalar) && !is_zero ? 1 : 0;
                          },
                          [&](const Compute& compute) { pressure.arithmetic += arithmetic_of(compute); },
                          [&](const Accumulate& add) {
                            pressure.arithmetic += target.has_fma || add.b == none ? 1 : 2;
                            pressure.chains[add.sum] += 1;
                          },
                          [&](const Shuffle&) { pressure.arithmetic += 1.25; },
                          [&](const For& loop) {
                            inner += cycles_to_start_loop +
                                     static_cast<double>(trips(loop)) * run_cycles(loop.body, target, true);
                          },
                          [&](const If& choice) {
                            inner += (run_cycles(choice.then_body, target, false) +
                                      run_cycles(choice.else_body, target, false)) /
                                     2;
                          },
                          [&](const Section& section) { inner += run_cycles(section.body, target, false); },
                          [&](const Gemm& gemm) {
                            inner += flops_of(*gemm.shape) * ir::size_of(gemm.shape->scalar) /
                                     (target.vector_bytes * target.arithmetic_per_cycle);
                          },
                          [](const Pointer&) {}, [](const ItemPointer&) {}, [](const Prefetch&) {}},
               op.node);
    // The next tile's sums are new ones, though they have the same numbers.
    if (std::holds_alternative<Store>(op.node) && !pressure.chains.empty()) {
      inner += pressure.cycles(target, 0.5);
      pressure = {};
    }
  }
  pressure.issued += repeats ? 2 : 0;
  // The core looks ahead into the code that follows, which hides some of a chain's latency.
  return inner + pressure.cycles(target, repeats ? 0.8 : 0.5);
}

// The most values that are alive at once, found backward. `alive` is what the code after the block needs.
std::size_t most_alive(const Block& block, std::set<Var>& alive) {
  std::size_t most = 0;
  for (auto op = block.rbegin(); op != block.rend(); ++op) {
    for_each_block(*op, [&](const Block& inner) { most = std::max(most, most_alive(inner, alive)); });
    // What was hoisted is alive in all of the loop, and known only now.
    if (const auto* loop = std::get_if<For>(&op->node); loop != nullptr && loop->hoists) {
      most = std::max(most, most_alive(loop->body, alive));
    }
    if (const Var* result = defined_by(*op)) alive.erase(*result);
    std::visit(Overloaded{[&](const Store& store) { alive.insert(store.value); },
                          [&](const Accumulate& add) {
                            alive.insert({add.sum, add.a, add.b});
                          },
                          [&](const Compute& compute) {
                            alive.insert(compute.operands.begin(), compute.operands.end());
                          },
                          [&](const Shuffle& shuffle) {
                            alive.insert({shuffle.a, shuffle.b});
                          },
                          [](const auto&) {}},
               op->node);
    alive.erase(none);
    most = std::max(most, alive.size());
  }
  return most;
}

}  // namespace

double core_cycles(const Block& block, const Target& target) {
  std::set<Var> alive;
  const double spills =
      std::max(0.0, static_cast<double>(most_alive(block, alive)) - target.vector_registers);
  return run_cycles(block, target, false) * (1 + slowdown_per_spill * spills) + cycles_to_fetch(block);
}

double cycles_to_fetch(const Block& block) {
  return cycles_to_fetch_op * static_cast<double>(op_count(block));
}

double penalty_for_length(const Block& block, const Target& target, bool has_large_matrix) {
  // Under GCC, either takes up to two seconds. A large matrix has many addresses in one loop, which cost
  // more.
  const double most_instructions = has_large_matrix ? 4000 : 6000;
  constexpr double prohibitive = 1000;
  double instructions = 0;
  for_each_op(block, [&](const Op& op) {
    instructions += std::visit(
        [&](const auto& node) {
          if constexpr (requires { node.lanes; }) return memory_operations(node.lanes, node.type, target);
          return 1.0;
        },
        op.node);
  });
  return instructions <= most_instructions ? 1 : prohibitive * std::pow(instructions / most_instructions, 4);
}

double cycles_saved_by_decoding(std::int64_t ops, const Target& target) {
  return 2 * ops <= target.decoded_instructions ? cycles_to_fetch_op * static_cast<double>(ops) : 0;
}

double workspace_cycles(std::int64_t bytes, const Target& target) {
  if (bytes <= target.l1_bytes) return 0;
  return cycles_per_line * static_cast<double>(bytes) / cache_line *
         std::log2(static_cast<double>(bytes) / target.l1_bytes);
}

double cache_cycles(const Program& program, const Nest& nest, const NestZeros& zeros, const Target& target) {
  struct Use {
    const Access* access = nullptr;
    double share = 1;
    // A few rows of a large sparse matrix reach only so much of the other factor: `share_of_one_row` for each
    // point of `rows`.
    std::vector<AxisId> rows{};
    double share_of_one_row = 1;
  };
  std::vector<Use> used{{&nest.result, zeros.demand.share()}};
  if (const auto* sum = std::get_if<SumBody>(&nest.body)) {
    for (std::size_t t = 0; t < sum->terms.size(); ++t) {
      const Mask live = live_products(zeros, t);
      for (const Access& input : sum->terms[t].inputs) {
        Use& use = used.emplace_back(Use{&input, live.onto(axes_of(input)).share()});
        if (!has_large_sparse_factor(program, nest)) continue;
        use.rows = live.axes();
        std::erase_if(use.rows, [&](AxisId axis) { return uses(program, input, axis); });
        use.share_of_one_row = live.share();
      }
    }
  }
  std::map<AxisId, std::int64_t> ranges;
  const auto range_of = [&](AxisId axis) {
    return ranges.try_emplace(axis, program.extents[axis]).first->second;
  };
  const auto bytes_touched = [&] {
    double total = 0;
    for (const auto& [access, share, rows, share_of_one_row] : used) {
      const Buffer& buffer = program.buffers[access->buffer];
      auto bytes = static_cast<double>(ir::size_of(buffer.scalar));
      if (uses(program, *access, program.item_axis)) {
        // A part of a block still brings in whole lines.
        const std::int64_t side_by_side =
            buffer.home == Home::argument ? program.interleave : block_items(program);
        bytes = std::max(bytes * static_cast<double>(range_of(program.item_axis)),
                         std::min<double>(cache_line, bytes * static_cast<double>(side_by_side)));
      }
      for (const AxisId axis : axes_of(*access)) bytes *= static_cast<double>(range_of(axis));
      double reached = share_of_one_row;
      for (const AxisId axis : rows) reached *= static_cast<double>(range_of(axis));
      total += bytes * std::min(share, reached);
    }
    return total;
  };
  // Each byte comes in once for each run of the outermost loop whose iterations fit.
  double runs = 1;
  double bytes = bytes_touched();
  for (std::size_t i = 0; i < first_register_loop(program, nest); ++i) {
    const Loop& loop = nest.loops[i];
    const std::int64_t range = range_of(loop.axis);
    ranges[loop.axis] = std::min(range, loop.step);
    const double inner = bytes_touched();
    if (inner <= 0.75 * target.l1_bytes) break;
    runs *= static_cast<double>(range) / static_cast<double>(ranges[loop.axis]);
    bytes = inner;
  }
  return runs * bytes / cache_line * cycles_per_line;
}

}  // namespace tensir::plan
