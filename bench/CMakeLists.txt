find_package(benchmark REQUIRED)
add_executable(tensir-bench
  ahead_of_time.cpp
  baseline.cpp
  gemm_chain.cpp
  main.cpp
  measure.cpp
  model_check.cpp
  page.cpp
  prepare.cpp
  run.cpp
  table.cpp
  workload.cpp
)
target_link_libraries(tensir-bench PRIVATE
  tensir_backends tensir_conformance tensir_interp tensir_runtime tensir_tune benchmark::benchmark CLI11::CLI11 ${CMAKE_DL_LIBS})
target_compile_definitions(tensir-bench PRIVATE
  TENSIR_EXAMPLES_DIR="${PROJECT_BINARY_DIR}/examples"
  TENSIR_WORKLOADS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/workloads")
add_dependencies(tensir-bench tensir_examples)
# Parsing flags takes no time, but optimizing CLI11 does.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

if(TENSIR_BUILD_TESTS)
  add_library(sample_cublas MODULE sample_cublas.cpp)
  target_link_libraries(sample_cublas PRIVATE tensir_options)
  target_compile_definitions(kokkos_test PRIVATE
    TENSIR_BENCH="$<TARGET_FILE:tensir-bench>" TENSIR_SAMPLE_CUBLAS="$<TARGET_FILE:sample_cublas>")
  add_dependencies(kokkos_test tensir-bench sample_cublas)

  # That a kernel is verified and gets a row with a baseline; no figure is compared.
  add_library(sample_baseline MODULE sample_baseline.cpp)
  target_link_libraries(sample_baseline PRIVATE tensir_options)
  add_test(NAME bench_prints_a_row COMMAND tensir-bench "${CMAKE_CURRENT_SOURCE_DIR}/workloads/small.tir"
    --func mixed --items 5 --items-per-call 2 --seconds 0.01 --baseline $<TARGET_FILE:sample_baseline>)
  set_tests_properties(bench_prints_a_row PROPERTIES
    PASS_REGULAR_EXPRESSION "speedup  schedule\nsmall/mixed[ .0-9]+default\n")
  # That a file may have settings of its own, which name its rows.
  add_test(NAME bench_takes_an_instance COMMAND tensir-bench "${PROJECT_BINARY_DIR}/examples/ader_dg.tir:T=f32,N=4"
    --func volume --seconds 0.01)
  set_tests_properties(bench_takes_an_instance PROPERTIES PASS_REGULAR_EXPRESSION "ader_dg_N4_Tf32/volume[ .0-9]+default\n")
  # That a large kernel is verified, on threads too, stands beside memcpy, and gets its page.
  add_test(NAME bench_writes_a_page COMMAND tensir-bench "${CMAKE_CURRENT_SOURCE_DIR}/workloads/large.tir"
    --func to_tiles --threads 2 --seconds 0.01 -o "${CMAKE_CURRENT_BINARY_DIR}/page")
  set_tests_properties(bench_writes_a_page PROPERTIES
    PASS_REGULAR_EXPRESSION "of memcpy vs 1 thread .*default, verified by a sample\nWrote ")
  # That the cost model ranks scalar code, vectors and a register tile as the made-up times of this log do.
  add_test(NAME bench_checks_the_model COMMAND tensir-bench "${CMAKE_CURRENT_SOURCE_DIR}/workloads/small.tir"
    --func mixed --model --schedules "${CMAKE_CURRENT_SOURCE_DIR}/sample_log")
  set_tests_properties(bench_checks_the_model PROPERTIES PASS_REGULAR_EXPRESSION "\nsmall/mixed +3 +1.00\n.*\nerror +[.0-9]+%")
  set_tests_properties(bench_prints_a_row bench_takes_an_instance bench_writes_a_page PROPERTIES
    ENVIRONMENT "TENSIR_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache")
endif()
