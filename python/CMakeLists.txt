# The exporter for YATeTo is installed with pip. Only its tests are here.
if(NOT TENSIR_BUILD_TESTS)
  return()
endif()

set(TENSIR_YATETO_DIR "$ENV{YATETO_DIR}" CACHE PATH "A checkout of YATeTo, to test the exporter with")
set(TENSIR_SEISSOL_DIR "$ENV{SEISSOL_DIR}" CACHE PATH "A checkout of SeisSol, to test the exporter with")
find_package(Python3 3.9 COMPONENTS Interpreter)

function(exporter_test name)
  if(Python3_FOUND)
    add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest -v ${ARGN}
      WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  else()
    add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" -E echo "SKIPPED: there is no Python")
  endif()
  set(environment "TENSIR=$<TARGET_FILE:tensir>")
  foreach(checkout YATETO_DIR SEISSOL_DIR)
    if(TENSIR_${checkout})
      list(APPEND environment "${checkout}=${TENSIR_${checkout}}")
    endif()
  endforeach()
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_REGULAR_EXPRESSION "SKIPPED: ")
endfunction()

exporter_test(exporter tests.test_export)
exporter_test(exporter_with_yateto tests.test_yateto.TrapsTest)
exporter_test(exporter_on_yateto_examples tests.test_yateto.ExamplesTest)
exporter_test(exporter_on_seissol tests.test_yateto.SeisSolTest)
