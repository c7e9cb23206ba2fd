tensir_library(ader_dg SOURCES
  waves/element/basis.cpp
  waves/element/matrices.cpp
  ader_dg/program.cpp
  USES tensir_ir)
add_executable(generate-ader-dg ader_dg/main.cpp)
target_link_libraries(generate-ader-dg PRIVATE tensir_ader_dg)
tensir_test(examples SOURCES
  waves/element/matrices_test.cpp
  ader_dg/program_test.cpp
  USES tensir_ader_dg tensir_lower)

set(programs)
foreach(order 4 6)
  set(of_order f64 f32 f64_interleaved f32_interleaved)
  list(TRANSFORM of_order REPLACE ".+" "${CMAKE_CURRENT_BINARY_DIR}/ader_dg_o${order}_\\0.tir")
  add_custom_command(OUTPUT ${of_order}
    COMMAND generate-ader-dg ${order} "${CMAKE_CURRENT_BINARY_DIR}"
    DEPENDS generate-ader-dg
    COMMENT "Generating the ADER-DG kernels of order ${order}"
    VERBATIM)
  list(APPEND programs ${of_order})
endforeach()
add_custom_target(tensir_examples ALL DEPENDS ${programs})

# The solvers are projects of their own.
if(TENSIR_BUILD_TESTS)
  foreach(solver poisson waves)
    add_test(NAME ${solver} COMMAND "${PROJECT_SOURCE_DIR}/scripts/check-solver" "${PROJECT_BINARY_DIR}" ${solver})
    set_tests_properties(${solver} PROPERTIES SKIP_RETURN_CODE 77
      ENVIRONMENT "CXXFLAGS=-Wall -Wextra -Wshadow $<$<BOOL:${TENSIR_WERROR}>:-Werror>")
  endforeach()
endif()
