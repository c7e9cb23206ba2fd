#include "plan/cost_model.h"

#include <cmath>

#include "lower/analysis/memory.h"
#include "lower/loops/queries.h"
#include "lower/vector/most_alive.h"
#include "lower/vector/vector_walk.h"
#include "plan/pipeline.h"
#include "plan/row_groups.h"
#include "plan/sparse_factors.h"

namespace tensir::plan {
namespace {

void count(const Block& block, double runs, const Target& target, Events& events) {
  for (const Op& op : block) {
    const auto* loop = std::get_if<For>(&op.node);
    const auto* load = std::get_if<Load>(&op.node);
    const auto* store = std::get_if<Store>(&op.node);
    if (load != nullptr) events[Event::load] += runs * memory_operations(load->lanes, load->type, target);
    if (store != nullptr) events[Event::store] += runs * memory_operations(store->lanes, store->type, target);
    if (const auto* constant = std::get_if<Constant>(&op.node))
      events[ir::is_float(constant->type.scalar) || constant->position.terms.empty() ? Event::load
                                                                                     : Event::lookup] += runs;
    const double each =
        loop != nullptr ? static_cast<double>(trips(*loop)) : (std::holds_alternative<If>(op.node) ? 0.5 : 1);
    for_each_block(op, [&](const Block& inner) { count(inner, runs * each, target, events); });
  }
}

// Such a call leaves no vector in its register, however few are alive.
bool calls_math_library(const Block& block) {
  bool calls = false;
  for_each_op(block, [&](const Op& op) {
    const auto* compute = std::get_if<Compute>(&op.node);
    calls = calls ||
            (compute != nullptr && compute->op > ir::ScalarOp::sqrt && compute->op < ir::ScalarOp::floor);
  });
  return calls;
}

// Those of a loop that fits stay decoded from one trip to the next.
double ops_to_decode(const Block& block, const Target& target) {
  double ops = 0;
  for (const Op& op : block) {
    const auto* loop = std::get_if<For>(&op.node);
    const bool is_long = loop != nullptr && op_count(loop->body) > target.decoded_instructions;
    ops += 1;
    for_each_block(op, [&](const Block& inner) {
      ops += (is_long ? static_cast<double>(trips(*loop)) : 1) * ops_to_decode(inner, target);
    });
  }
  return ops;
}

}  // namespace

Events& Events::add(const Events& other, double times) {
  for (std::size_t event = 0; event < counts.size(); ++event)
    counts.at(event) += times * other.counts.at(event);
  return *this;
}

double Events::cycles() const {
  double sum = 0;
  for (std::size_t event = 0; event < counts.size(); ++event)
    sum += counts.at(event) * event_costs.at(event).cycles;
  return sum;
}

Events core_events(const Block& block, const Target& target) {
  Events events;
  count(block, 1, target, events);
  events[Event::pipeline_cycle] = pipeline_cycles(block, target);
  events[Event::decoded_op] = ops_to_decode(block, target);
  if (calls_math_library(block)) return events;
  events[Event::spill] = events[Event::pipeline_cycle] *
                         std::max(0.0, static_cast<double>(most_alive(block)) - target.vector_registers);
  return events;
}

void add_moved_lines(Events& events, double lines) {
  constexpr double cycles_per_line = 1.5;
  events[Event::moved_line] += lines;
  events[Event::wait_for_l2] += std::max(0.0, cycles_per_line * lines - events[Event::pipeline_cycle]);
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

double fetched_lines(const Program& program, const Nest& nest, const NestZeros& zeros, const Target& target) {
  if (const std::optional<double> bytes = bytes_into_l1(program, nest, zeros, target))
    return *bytes / cache_line;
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
  return runs * bytes / cache_line;
}

}  // namespace tensir::plan
