#include "lower/lower.h"

#include "lower/analysis/invariants.h"
#include "lower/expand/expand.h"
#include "lower/loops/build_loops.h"
#include "lower/loops/canonicalize.h"
#include "lower/loops/print_loops.h"
#include "lower/passes/passes.h"
#include "lower/steps/parallel_loops.h"
#include "lower/steps/steps.h"

namespace tensir::lower {
namespace {

Program scheduled_loops(const ir::Module& module, const ir::Function& function, const Schedule& schedule,
                        std::size_t steps) {
  require_made_for(schedule, module, function);
  Program program = build_loops(module, function);
  for (std::size_t i = 0; i < std::min(steps, schedule.steps.size()); ++i) {
    const Step& step = schedule.steps[i];
    try {
      apply_step(program, step, schedule.vector_bytes);
    } catch (const Refusal& refusal) {
      report_refusal(schedule, step, refusal.what());
    }
  }
  return program;
}

}  // namespace

Kernel lower(const ir::Module& module, const ir::Function& function, const Schedule& schedule,
             const Target& target) {
  Program program = scheduled_loops(module, function, schedule, SIZE_MAX);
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
  Kernel kernel = expand(program, zeros, memory, std::min(schedule.vector_bytes, target.vector_bytes));
  // Once the loops are final, since prefetches would make alike iterations differ.
  insert_prefetches(kernel, program, zeros);
  // The passes below move definitions, so each needs its own variable.
  renumber(kernel.body, given::argument(static_cast<int>(kernel.parameters.size())));
  start_with_products(kernel.body);
  hoist_loads(kernel.body);
  // After hoisting, which moves loads but not shuffles.
  transpose_lanes(kernel.body);
  // After the passes that recognize constants.
  pool_constants(kernel);
  // Once all addresses are known.
  share_addresses(kernel);
  keep_reused_loads(kernel.body);
  outline_sections(kernel.body);
  return kernel;
}

std::string loops_text(const ir::Module& module, const ir::Function& function, const Schedule& schedule,
                       std::size_t steps) {
  return print_loops(scheduled_loops(module, function, schedule, steps));
}

}  // namespace tensir::lower
