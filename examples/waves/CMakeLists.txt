cmake_minimum_required(VERSION 3.22)
project(waves LANGUAGES CXX)

set(WAVES_ORDERS "2;3;4;5;6" CACHE STRING "The orders to build kernels for, from 2 to 10")
set(WAVES_LANES "" CACHE STRING "The elements in an interleaved block; by default 8, and 32 on a GPU")
option(WAVES_LIBXSMM "Also build the kernels with LIBXSMM, for --compare" OFF)
set(TENSIR_GIT_URL "" CACHE STRING "Fetch and build tensir from this URL, in place of an installed one")
set(TENSIR_GIT_TAG main CACHE STRING "The branch, tag or commit to fetch")

set(CMAKE_CXX_EXTENSIONS OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

if(TENSIR_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(tensir GIT_REPOSITORY "${TENSIR_GIT_URL}" GIT_TAG "${TENSIR_GIT_TAG}")
  FetchContent_MakeAvailable(tensir)
else()
  find_package(tensir REQUIRED)
endif()
tensir_find_kokkos()
if(NOT WAVES_LANES)
  set(WAVES_LANES 8)
  if(Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
    set(WAVES_LANES 32)
  endif()
endif()
if(NOT WAVES_LANES MATCHES "^(2|4|8|16|32|64)$")
  message(FATAL_ERROR "WAVES_LANES is '${WAVES_LANES}', and must be a power of two from 2 to 64")
endif()
if(NOT WAVES_ORDERS MATCHES "^([2-9]|10)(;([2-9]|10))*$")
  message(FATAL_ERROR "WAVES_ORDERS is '${WAVES_ORDERS}', and must be a list of orders from 2 to 10, such as '2;4'")
endif()
list(SORT WAVES_ORDERS COMPARE NATURAL)
list(REMOVE_DUPLICATES WAVES_ORDERS)

add_library(element STATIC element/basis.cpp element/matrices.cpp)
target_include_directories(element PUBLIC element)
target_compile_features(element PUBLIC cxx_std_17)

add_executable(waves-generate generate.cpp)
target_link_libraries(waves-generate PRIVATE element)

add_executable(waves elasticity.cpp main.cpp mesh.cpp options.cpp solver.cpp vtk.cpp "${PROJECT_BINARY_DIR}/kernels.cpp")
target_include_directories(waves PRIVATE .)
target_link_libraries(waves PRIVATE element tensir::kokkos)

# Builds one order for one back end, and gives it a row in the table of kernels.cpp.
function(add_elastic_kernels backend order lanes adapter)
  set(name ${backend}_o${order})
  set(folder "${PROJECT_BINARY_DIR}/${name}")
  add_custom_command(OUTPUT "${folder}/elastic.tir"
    COMMAND waves-generate ${order} ${lanes} "${folder}"
    DEPENDS waves-generate
    VERBATIM)
  tensir_add_kernels(${name} "${folder}/elastic.tir"
    BACKEND ${backend} PREFIX ${name}_ ITEMS 65536 SCHEDULES schedules/${name})
  target_link_libraries(waves PRIVATE ${name})

  set(functions advance project evaluate)
  list(TRANSFORM functions REPLACE ".+" "${adapter}(tensir_${name}_\\0)")
  list(JOIN functions ", " functions)
  set(includes "${includes}#include \"${name}.h\"\n" PARENT_SCOPE)
  set(rows "${rows}      {\"${backend}\", ${order}, ${lanes}, ${functions}},\n" PARENT_SCOPE)
endfunction()

foreach(order IN LISTS WAVES_ORDERS)
  add_elastic_kernels(kokkos ${order} ${WAVES_LANES} WAVES_KOKKOS)
  if(WAVES_LIBXSMM)
    # A library needs each element's matrices in one piece.
    add_elastic_kernels(libxsmm ${order} 1 on_all_threads)
  endif()
endforeach()
configure_file(kernels.cpp.in kernels.cpp @ONLY)
