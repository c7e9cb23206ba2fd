add_subdirectory(embedding)
add_subdirectory(random)

tensir_library(conformance
  SOURCES
    case.cpp
    case_call.cpp
    case_values.cpp
    implementation.cpp
    recording.cpp
    report.cpp
    runner.cpp
    shims.cpp
  USES tensir_backends tensir_interp tensir_runtime nlohmann_json::nlohmann_json)

tensir_test(conformance
  SOURCES
    case_test.cpp
    specification_test.cpp
    suite_test.cpp
  USES tensir_conformance)
if(TENSIR_BUILD_TESTS)
  target_compile_definitions(conformance_test PRIVATE TENSIR_PROGRAM="$<TARGET_FILE:tensir>")
  add_dependencies(conformance_test tensir)
  add_subdirectory(neon)
endif()
tensir_test(threads USES tensir_backends tensir_interp tensir_runtime SOURCES threads_test.cpp)

tensir_test(kokkos SOURCES kokkos_test.cpp USES tensir_conformance)
if(TENSIR_BUILD_TESTS)
  target_compile_definitions(kokkos_test PRIVATE TENSIR_PROGRAM="$<TARGET_FILE:tensir>")
  add_dependencies(kokkos_test tensir)
  set_tests_properties(kokkos_test PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: ")
endif()

tensir_test(streams SOURCES streams_test.cpp USES tensir_lower tensir_runtime)
if(TENSIR_BUILD_TESTS)
  target_compile_definitions(streams_test PRIVATE TENSIR_PROGRAM="$<TARGET_FILE:tensir>")
  add_dependencies(streams_test tensir)
endif()
