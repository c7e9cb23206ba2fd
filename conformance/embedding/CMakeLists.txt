# Kernels inside other programs: on their stacks, under their flags and traps, and beside their symbols.
tensir_test(embedding USES tensir_random SOURCES
  exceptions_test.cpp
  fast_math_test.cpp
  folds_test.cpp
  stack_test.cpp
  symbols_test.cpp)
if(TENSIR_BUILD_TESTS)
  target_compile_definitions(embedding_test PRIVATE
    TENSIR_PROGRAM="$<TARGET_FILE:tensir>" TENSIR_CMAKE="${CMAKE_COMMAND}")
  add_dependencies(embedding_test tensir)
endif()
