tensir_library(lower SOURCES
  analysis/lifetimes.cpp
  analysis/mask.cpp
  analysis/memory.cpp
  analysis/window.cpp
    analysis/zeros.cpp
  count_work.cpp
  expand/cluster_order.cpp
  expand/expand.cpp
  expand/expansion.cpp
  expand/map_tile.cpp
  expand/register_tile.cpp
  expand/roll.cpp
  expand/sum_tile.cpp
  expand/tiles.cpp
  expand/transfer.cpp
    expand/transpose.cpp
  loops/build_loops.cpp
  loops/canonicalize.cpp
  loops/densify.cpp
  loops/entry_loop.cpp
  loops/print_loops.cpp
  loops/queries.cpp
  loops/rewriter.cpp
  loops/root_buffers.cpp
  loops/tiling_nests.cpp
  loops/view.cpp
  lower.cpp
  passes/hoist_loads.cpp
  passes/insert_prefetches.cpp
  passes/keep_reused_loads.cpp
  passes/outline_sections.cpp
  passes/pool_constants.cpp
  passes/prefetch_other_items.cpp
    passes/renumber.cpp
  passes/share_addresses.cpp
  passes/start_with_products.cpp
  plan/blocking.cpp
  plan/cost_model.cpp
  plan/draft.cpp
  plan/families.cpp
  plan/outline.cpp
  plan/picks.cpp
    plan/tiling.cpp
  planner.cpp
  print_vector_form.cpp
  random_schedule.cpp
  schedule.cpp
  steps/accumulate.cpp
  steps/add_transfers.cpp
  steps/check_loops.cpp
  steps/fuse.cpp
  steps/mark.cpp
  steps/mask_branches.cpp
  steps/pack.cpp
  steps/parallel_loops.cpp
  steps/reorder.cpp
  steps/request.cpp
  steps/reshape_loops.cpp
  steps/specialize.cpp
  steps/steps.cpp
  steps/vectorize.cpp
  steps/vectorize_items.cpp
  target.cpp
  USES tensir_ir)

# GCC 12 takes the other alternatives of a std::variant that is moved for uninitialized.
target_compile_options(tensir_lower PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

tensir_test(lower USES tensir_lower SOURCES
  loops/rewriter_test.cpp
  limits_test.cpp
  lower_test.cpp
  schedule_test.cpp
)
