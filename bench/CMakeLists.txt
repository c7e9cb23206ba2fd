find_package(benchmark REQUIRED)
add_executable(tensir-bench
  baseline.cpp
  main.cpp
  measure.cpp
  run.cpp
  table.cpp
  workload.cpp
)
target_link_libraries(tensir-bench PRIVATE
  tensir_backends tensir_interp tensir_runtime benchmark::benchmark CLI11::CLI11 ${CMAKE_DL_LIBS})
target_compile_definitions(tensir-bench PRIVATE
  TENSIR_EXAMPLES_DIR="${PROJECT_BINARY_DIR}/examples"
  TENSIR_WORKLOADS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/workloads")
add_dependencies(tensir-bench tensir_examples)
# Parsing flags takes no time, but optimizing CLI11 does.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
