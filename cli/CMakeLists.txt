add_executable(tensir
  arguments.cpp
  cache.cpp
  check.cpp
  conform.cpp
  devices.cpp
  emit.cpp
  family.cpp
  fmt.cpp
  fuzz.cpp
  inject.cpp
  item_axis.cpp
  lower.cpp
  lowering.cpp
  main.cpp
  outputs.cpp
  run.cpp
  schedule_file.cpp
  tune.cpp
)
target_link_libraries(tensir PRIVATE
  CLI11::CLI11
  tensir_backends
  tensir_interp
  tensir_conformance
  tensir_ir
  tensir_random
  tensir_runtime
  tensir_tune
)
target_compile_definitions(tensir PRIVATE TENSIR_VERSION="${PROJECT_VERSION}")
# Parsing flags takes no time, but optimizing CLI11 does.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

tensir_test(cli_tune SOURCES tune_shards_test.cpp tune_test.cpp USES tensir_runtime tensir_tune)
if(TENSIR_BUILD_TESTS)
  add_dependencies(cli_tune_test tensir)
  target_compile_definitions(cli_tune_test PRIVATE TENSIR_PROGRAM="$<TARGET_FILE:tensir>")
endif()

tensir_test(cli_run SOURCES emit_test.cpp family_test.cpp run_test.cpp settings_test.cpp termination_test.cpp
  USES tensir_interp tensir_runtime)
if(TENSIR_BUILD_TESTS)
  add_dependencies(cli_run_test tensir)
  target_compile_definitions(cli_run_test PRIVATE TENSIR_PROGRAM="$<TARGET_FILE:tensir>")
endif()
