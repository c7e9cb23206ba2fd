tensir_library(random USES tensir_backends tensir_interp tensir_runtime SOURCES
  compare.cpp
  declarations.cpp
  einsum.cpp
  folds.cpp
  generator.cpp
  inject.cpp
  instructions.cpp
  kernel_batch.cpp
  mutate.cpp
  operands.cpp
  program.cpp
  scalars.cpp
  short_form.cpp
  shrink.cpp
)
tensir_test(random USES tensir_random SOURCES random_test.cpp fusion_test.cpp lanes_test.cpp
  mode_vectors_test.cpp regressions_test.cpp)
tensir_test(workloads USES tensir_random SOURCES ../workloads_test.cpp)
tensir_test(manual USES tensir_random SOURCES ../manual_test.cpp)
tensir_test(libraries USES tensir_conformance tensir_random SOURCES ../libraries_test.cpp)
if(NOT TENSIR_BUILD_TESTS)
  return()
endif()
target_compile_definitions(libraries_test PRIVATE TENSIR_PROGRAM="$<TARGET_FILE:tensir>")
add_dependencies(libraries_test tensir)

set(environment "TENSIR_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache")
set(targets --target avx512,avx2,sse2)
add_test(NAME fuzz_default_schedules COMMAND tensir fuzz --count 50 ${targets})
add_test(NAME fuzz_random_schedules COMMAND tensir fuzz --count 50 --seed 1000 ${targets} --random-schedules)
add_test(NAME injected_faults COMMAND tensir inject --count 50)
set_tests_properties(fuzz_default_schedules fuzz_random_schedules injected_faults
  PROPERTIES ENVIRONMENT "${environment}")

# A kernel built with ASan loads only into a process that started with ASan's library.
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libasan.so
  OUTPUT_VARIABLE libasan OUTPUT_STRIP_TRAILING_WHITESPACE)
add_test(NAME fuzz_sanitized_kernels COMMAND tensir fuzz --count 15 --seed 2000 ${targets} --random-schedules
  "--flags=-O1 -march=native -fsanitize=address,undefined -fno-sanitize-recover=all")
set_tests_properties(fuzz_sanitized_kernels PROPERTIES
  ENVIRONMENT "${environment};CXX=${CMAKE_CXX_COMPILER};LD_PRELOAD=${libasan};ASAN_OPTIONS=detect_leaks=0")
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR NOT EXISTS "${libasan}")
  set_tests_properties(fuzz_sanitized_kernels PROPERTIES DISABLED TRUE)
endif()
foreach(library blis eigen libxsmm)
  add_test(NAME sweep_${library}
    COMMAND "${PROJECT_SOURCE_DIR}/scripts/sweep-libraries" --quick $<TARGET_FILE:tensir> ${library})
  set_tests_properties(sweep_${library} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
