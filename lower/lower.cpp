#include "lower/lower.h"

#include "algebra/print.h"
#include "lower/analysis/analyze_zeros.h"
#include "lower/analysis/invariants.h"
#include "lower/apply_steps.h"
#include "lower/expand/expand.h"
#include "lower/loops/build_loops.h"
#include "lower/loops/canonicalize.h"
#include "lower/passes/passes.h"
#include "lower/print_loops.h"
#include "lower/steps/enclose_items.h"
#include "lower/steps/parallel_loops.h"
#include "lower/steps/steps.h"
#include "lower/vector/renumber.h"
#include "lower/vector/vector_walk.h"

namespace tensir::lower {
namespace {

// Then the tests for the ends of the range, and values that pass from block to block through memory, take
// much of the time: they fill the window in which the core would find its next loads.
bool has_short_blocks(const Kernel& kernel) {
  constexpr std::int64_t most_ops = 600;
  constexpr double most_work = 1200;
  bool is_plain = true;
  for_each_op(kernel.body, [&](const Op& op) {
    const auto* loop = std::get_if<For>(&op.node);
    is_plain = is_plain && !std::holds_alternative<Gemm>(op.node) && (loop == nullptr || !loop->parallel);
  });
  return is_plain && kernel.block_items > 0 && op_count(kernel.body) <= most_ops &&
         work_of(kernel.body) <= most_work;
}

}  // namespace

Program scheduled_loops(const ir::Module& module, const ir::Function& function, const Schedule& schedule,
                        std::size_t steps) {
  std::span<const Step> left = first_steps(schedule.steps, steps);
  ScheduledLoops loops{build_loops(apply_rewrites(module, function, schedule, left)), schedule.vector_bytes};
  apply_steps(loops, schedule, left);
  enclose_items(loops);
  return std::move(loops.program);
}

void optimize_ops(Block& block, Var first_free) {
  // The passes below move definitions, so each needs its own variable.
  renumber(block, first_free);
  start_with_products(block);
  hoist_loads(block);
  // After hoisting, which moves loads but not shuffles.
  permute_lanes(block);
  transpose_lanes(block);
}

Kernel lower(const ir::Module& module, const ir::Function& function, const Schedule& schedule,
             const Target& target) {
  Program program = scheduled_loops(module, function, schedule);
  // Only now, since a step may name a loop that has one iteration.
  rewrite_function(program, canonical_rewrites());
  // Before memory is planned, which gives each thread what lives within a parallel loop.
  keep_outermost_parallel_loops(program.body);
  // Likewise, since these keep their memory.
  mark_invariants(program);
  // After the steps, since what is demanded depends on the vectors, and a temporary's size on the fused
  // loops.
  const Zeros zeros = analyze_zeros(program);
  const Memory memory = plan_memory(program, touched_extents(program, zeros));
  const auto kernel_for = [&](PartOfCall part, const Pools& pools) {
    Kernel kernel = expand(program, zeros, memory, std::min(schedule.vector_bytes, target.vector_bytes),
                           target.vector_registers, part);
    kernel.pools = pools;
    // Once the loops are final, since prefetches would make alike iterations differ.
    insert_prefetches(kernel, program, zeros);
    optimize_ops(kernel.body, given::argument(static_cast<int>(kernel.parameters.size())));
    // After the passes that recognize constants.
    pool_constants(kernel);
    // Once all addresses are known.
    share_addresses(kernel);
    shorten_displacements(kernel);
    keep_reused_loads(kernel.body);
    return kernel;
  };
  Kernel kernel = kernel_for(PartOfCall::any, memory.pools);
  kernel.is_checked = function.measured.has_value();
  if (has_short_blocks(kernel)) {
    Kernel middle = kernel_for(PartOfCall::middle, kernel.pools);
    renumber(middle.body, first_free_variable(kernel));
    kernel.pools = std::move(middle.pools);
    kernel.workspace_bytes = std::max(kernel.workspace_bytes, middle.workspace_bytes);
    kernel.middle = keep_across_blocks(std::move(middle.body), program, memory, target.vector_registers);
  }
  outline_sections(kernel.body);
  return kernel;
}

std::string algebra_text(const ir::Module& module, const ir::Function& function, const Schedule& schedule,
                         std::size_t steps) {
  std::span<const Step> left = first_steps(schedule.steps, steps);
  return algebra::print(apply_rewrites(module, function, schedule, left));
}

std::string loops_text(const ir::Module& module, const ir::Function& function, const Schedule& schedule,
                       std::size_t steps) {
  return print_loops(scheduled_loops(module, function, schedule, steps));
}

}  // namespace tensir::lower
