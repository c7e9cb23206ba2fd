tensir_library(tune
  SOURCES
    bandwidth.cpp
    builder.cpp
    charts.cpp
    effects.cpp
    evaluator.cpp
    fusion_variant.cpp
    guided.cpp
    interpreter_work.cpp
    log.cpp
    merge.cpp
    plot.cpp
    progress.cpp
    race.cpp
    records.cpp
    report.cpp
    round.cpp
    shard.cpp
    shard_logs.cpp
    strategy.cpp
    timed_shape.cpp
    tuner.cpp
    units.cpp
    verifier.cpp
  USES tensir_ir tensir_interp tensir_lower tensir_plan tensir_backends tensir_runtime)
target_link_libraries(tensir_tune PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(log.cpp PROPERTIES COMPILE_DEFINITIONS TENSIR_VERSION="${PROJECT_VERSION}")

tensir_test(tune
  SOURCES
    log_test.cpp
    report_test.cpp
    shard_test.cpp
    strategy_test.cpp
    tuner_test.cpp
  USES tensir_tune)
if(TENSIR_BUILD_TESTS)
  add_test(NAME tune_report_in_chromium COMMAND tune_test "[browser]")
  set_tests_properties(tune_report_in_chromium PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED: ")
endif()
