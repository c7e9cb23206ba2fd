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

add_executable(poisson benchmark.cpp main.cpp mesh.cpp solver.cpp "${PROJECT_BINARY_DIR}/kernels.cpp")
target_include_directories(poisson PRIVATE .)

# Sizes are static, so each order gets a copy of laplace.tir, a library, and a row in the table of kernels.cpp.
file(READ laplace.tir for_order_7)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS laplace.tir)
foreach(order IN LISTS POISSON_ORDERS)
  math(EXPR n "${order} + 1")
  math(EXPR cube "${n} * ${n} * ${n}")
  math(EXPR metric "6 * ${cube}")
  string(REPLACE "x8" "x${n}" program "${for_order_7}")
  string(REPLACE "<512>" "<${cube}>" program "${program}")
  string(REPLACE "<3072>" "<${metric}>" program "${program}")
  file(CONFIGURE OUTPUT order${order}.tir CONTENT "@program@" @ONLY)

  tensir_add_kernels(order${order} "${PROJECT_BINARY_DIR}/order${order}.tir"
    BACKEND kokkos PREFIX order${order}_ ITEMS 4096 SCHEDULES schedules/order${order})
  target_link_libraries(poisson PRIVATE order${order})
  string(APPEND includes "#include \"order${order}.h\"\n")
  string(APPEND rows "      {${order}, [](const auto&... arguments) { tensir_order${order}_laplace(arguments...); }},\n")
endforeach()
configure_file(kernels.cpp.in kernels.cpp @ONLY)

# The plain Kokkos operator is built for the same CPU as the kernels that it is timed against.
list(GET POISSON_ORDERS 0 order)
get_target_property(kernel_options order${order} COMPILE_OPTIONS)
set_source_files_properties(benchmark.cpp PROPERTIES COMPILE_OPTIONS "${kernel_options}")
