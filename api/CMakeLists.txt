add_library(tensir_api SHARED
  boundary.cpp
  builder.cpp
  compile.cpp
  interpret.cpp
  kernel.cpp
  large_stack.cpp
  options.cpp
  program.cpp
  program_text.cpp)
add_library(tensir::tensir ALIAS tensir_api)
target_include_directories(tensir_api PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(tensir_api PRIVATE tensir_tune)
# The build id is part of every cache key.
target_link_options(tensir_api PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" "LINKER:--build-id")

# Tuning starts the program as its worker. The two lie as far apart in the build tree as in an install.
add_dependencies(tensir_api tensir)
file(RELATIVE_PATH program_from_library "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_BINDIR}/tensir")
target_compile_definitions(tensir_api PRIVATE
  TENSIR_VERSION="${PROJECT_VERSION}" TENSIR_PROGRAM_FROM_LIBRARY="${program_from_library}")
set(library_folder "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}")
if(IS_ABSOLUTE "${CMAKE_INSTALL_LIBDIR}")
  set(library_folder "${PROJECT_BINARY_DIR}/lib")
endif()
set_target_properties(tensir_api PROPERTIES
  OUTPUT_NAME tensir EXPORT_NAME tensir
  LIBRARY_OUTPUT_DIRECTORY "$<1:${library_folder}>" INSTALL_RPATH_USE_LINK_PATH ON)
# A wheel would hold a copy for each link.
if(NOT SKBUILD)
  set_target_properties(tensir_api PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
endif()
if(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(tensir_api PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

tensir_test(api SOURCES api_test.cpp builder_test.cpp instance_test.cpp small_stack_test.cpp USES tensir_api tensir_ir)

if(TENSIR_BUILD_BENCHMARKS)
  find_package(benchmark REQUIRED)
  add_executable(tensir-bench-library benchmark.cpp)
  target_link_libraries(tensir-bench-library PRIVATE tensir_api tensir_runtime benchmark::benchmark)
endif()
