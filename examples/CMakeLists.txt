tensir_library(element SOURCES waves/element/basis.cpp waves/element/matrices.cpp)
add_executable(generate-ader-dg ader_dg/generate.cpp)
target_link_libraries(generate-ader-dg PRIVATE tensir_element tensir_ir)

# The program finds its matrices beside itself.
configure_file(ader_dg/ader_dg.tir . COPYONLY)
foreach(order 4 6)
  add_custom_command(OUTPUT order${order}/derivative0.mtx
    COMMAND generate-ader-dg ${order} "${CMAKE_CURRENT_BINARY_DIR}"
    DEPENDS generate-ader-dg
    COMMENT "Computing the ADER-DG matrices of order ${order}"
    VERBATIM)
endforeach()
add_custom_target(tensir_examples ALL DEPENDS order4/derivative0.mtx order6/derivative0.mtx)

tensir_test(examples SOURCES
  waves/element/matrices_test.cpp
  ader_dg/program_test.cpp
  USES tensir_element tensir_lower)
if(TENSIR_BUILD_TESTS)
  target_compile_definitions(examples_test PRIVATE ADER_DG_PROGRAM="${CMAKE_CURRENT_BINARY_DIR}/ader_dg.tir")
  add_dependencies(examples_test tensir_examples)

  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_FOUND AND TENSIR_BUILD_LIBRARY)
    add_executable(ranks_test ranks_test.cpp)
    target_link_libraries(ranks_test PRIVATE tensir_options tensir_unoptimized tensir_api MPI::MPI_CXX)
    add_test(NAME sixteen_ranks_compile_once COMMAND "${PROJECT_SOURCE_DIR}/scripts/local-mpi"
      "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} 16 $<TARGET_FILE:ranks_test> "${CMAKE_CURRENT_BINARY_DIR}/ranks")
  endif()

  # The solvers are projects of their own.
  foreach(solver poisson waves)
    add_test(NAME ${solver} COMMAND "${PROJECT_SOURCE_DIR}/scripts/check-solver" "${PROJECT_BINARY_DIR}" ${solver})
    set_tests_properties(${solver} PROPERTIES SKIP_RETURN_CODE 77
      ENVIRONMENT "CXXFLAGS=-Wall -Wextra -Wshadow $<$<BOOL:${TENSIR_WERROR}>:-Werror>")
  endforeach()
endif()
