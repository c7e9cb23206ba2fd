# The two kinds of target that the folders are made of.

add_library(tensir_options INTERFACE)
target_include_directories(tensir_options INTERFACE "${PROJECT_SOURCE_DIR}")
target_compile_options(tensir_options INTERFACE -Wall -Wextra -Wpedantic -Wshadow
  -Wno-missing-field-initializers $<$<BOOL:${TENSIR_WERROR}>:-Werror>)
# GCC 12 sees overlaps in std::string's own code. -O3 would make the build slower, and no kernel faster.
target_compile_options(tensir_options INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict> $<$<CONFIG:Release>:-O2>)
target_link_libraries(tensir_options INTERFACE fmt::fmt)
# A project that fetches tensir passes on its own flags, and the interpreter needs NaNs and subnormal numbers.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
if("${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}" MATCHES "-ffast-math|-Ofast")
  target_compile_options(tensir_options INTERFACE -fno-fast-math)
  target_link_options(tensir_options INTERFACE -O2 -fno-fast-math)
endif()

# tensir_library(ir SOURCES ... USES ...) makes tensir_ir.
function(tensir_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_library(tensir_${name} STATIC ${ARG_SOURCES})
  target_link_libraries(tensir_${name} PUBLIC tensir_options ${ARG_USES})
  if(TENSIR_BUILD_LIBRARY)
    # They go into libtensir.so, which exports none of their functions.
    set_target_properties(tensir_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_compile_options(tensir_${name} PRIVATE -fno-semantic-interposition)
  endif()
endfunction()

if(TENSIR_BUILD_TESTS)
  enable_testing()
  find_package(Catch2 REQUIRED)
  # A target, since its flags must come after those of tensir_options.
  add_library(tensir_unoptimized INTERFACE)
  target_compile_options(tensir_unoptimized INTERFACE -O0)
endif()

# tensir_test(ir SOURCES ... USES ...) makes the program ir_test and a CTest test of that name.
function(tensir_test name)
  if(NOT TENSIR_BUILD_TESTS)
    return()
  endif()
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name}_test ${ARG_SOURCES})
  target_link_libraries(${name}_test PRIVATE tensir_options Catch2::Catch2WithMain ${ARG_USES})
  target_compile_definitions(${name}_test PRIVATE TENSIR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Tests spend their time in the libraries; optimizing them only slows the build. 
  target_link_libraries(${name}_test PRIVATE tensir_unoptimized)
  add_test(NAME ${name}_test COMMAND ${name}_test)
  set_tests_properties(${name}_test PROPERTIES ENVIRONMENT "TENSIR_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache")
endfunction()
