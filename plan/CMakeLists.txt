tensir_library(plan SOURCES
  blocked_loops.cpp
  blocking.cpp
  cache_trace.cpp
  chains.cpp
  compression.cpp
  cost_model.cpp
  device/cost_model.cpp
  device/planner.cpp
  device/random_steps.cpp
  device/sketches.cpp
  device/tilings.cpp
  factoring.cpp
  fibre_vectors.cpp
  fusion.cpp
  large_nests.cpp
  large_product.cpp
  library_calls.cpp
  long_sums.cpp
  merge_modes.cpp
  pipeline.cpp
  planner.cpp
  prediction.cpp
  prefetching.cpp
  random_rewrites.cpp
  random_schedule.cpp
  rank_tilings.cpp
  regrouping.cpp
  row_groups.cpp
  schedule_builder.cpp
  sketch_rules.cpp
  sparse_factors.cpp
  specialization.cpp
  stacking.cpp
  streaming.cpp
  strides.cpp
  tiling.cpp
  vector_axes.cpp
  vectorizations.cpp
  USES tensir_ir tensir_lower)

# GCC 12 takes the other alternatives of a std::variant that is moved for uninitialized.
target_compile_options(tensir_plan PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

tensir_test(plan USES tensir_plan SOURCES
  large_nests_test.cpp
  limits_test.cpp
  planner_test.cpp
  sparse_products_test.cpp
  rewrites_test.cpp
)
