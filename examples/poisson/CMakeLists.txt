cmake_minimum_required(VERSION 3.22)
project(poisson LANGUAGES CXX)

set(POISSON_ORDERS "2;3;4;5;6;7;8" CACHE STRING "The polynomial orders to build kernels for, from 1 to 15")
set(TENSIR_GIT_URL "" CACHE STRING "Fetch and build tensir from this URL, in place of an installed one")
set(TENSIR_GIT_TAG main CACHE STRING "The branch, tag or commit to fetch")

set(CMAKE_CXX_EXTENSIONS OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
if(NOT POISSON_ORDERS MATCHES "^([1-9]|1[0-5])(;([1-9]|1[0-5]))*$")
  message(FATAL_ERROR "POISSON_ORDERS is '${POISSON_ORDERS}', and must be a list of orders from 1 to 15, such as '3;7'")
endif()
list(SORT POISSON_ORDERS COMPARE NATURAL)
list(REMOVE_DUPLICATES POISSON_ORDERS)

if(TENSIR_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(tensir GIT_REPOSITORY "${TENSIR_GIT_URL}" GIT_TAG "${TENSIR_GIT_TAG}")
  FetchContent_MakeAvailable(tensir)
else()
  find_package(tensir REQUIRED)
endif()

tensir_add_kernels(laplace laplace.tir SET P=${POISSON_ORDERS} FUNCTIONS laplace
  BACKEND kokkos ITEMS 4096 SCHEDULES schedules)

add_executable(poisson benchmark.cpp main.cpp mesh.cpp solver.cpp)
target_link_libraries(poisson PRIVATE laplace)

# The plain Kokkos operator is built for the same CPU as the kernels that it is timed against.
get_target_property(kernel_options laplace COMPILE_OPTIONS)
set_source_files_properties(benchmark.cpp PROPERTIES COMPILE_OPTIONS "${kernel_options}")
