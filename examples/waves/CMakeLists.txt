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
  set(tensir_EXAMPLES_DIR "${tensir_SOURCE_DIR}/examples")
else()
  find_package(tensir REQUIRED)
endif()

# What the solvers share: beside this folder, or else tensir's own.
find_path(COMMON_DIR halo.h PATHS "${PROJECT_SOURCE_DIR}/../common" "${tensir_EXAMPLES_DIR}/common" REQUIRED
  NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
add_subdirectory("${COMMON_DIR}" common)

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

# The program finds its matrices beside itself.
configure_file(elastic.tir . COPYONLY)
add_executable(waves-generate generate.cpp)
target_link_libraries(waves-generate PRIVATE element)
# The file that it writes last stands for all.
add_custom_command(OUTPUT hooke.mtx
  COMMAND waves-generate "${PROJECT_BINARY_DIR}" ${WAVES_ORDERS}
  DEPENDS waves-generate
  COMMENT "Computing the matrices"
  VERBATIM)
add_custom_target(matrices DEPENDS hooke.mtx)

add_executable(waves elasticity.cpp kernels.cpp main.cpp mesh.cpp options.cpp part.cpp solver.cpp vtk.cpp)
tensir_add_kernels(time_step time_step.tir BACKEND kokkos ITEMS 65536)
target_link_libraries(waves PRIVATE common element time_step)

function(add_elastic_kernels backend lanes)
  tensir_add_kernels(elastic_${backend} "${PROJECT_BINARY_DIR}/elastic.tir" SET N=${WAVES_ORDERS} W=${lanes}
    FUNCTIONS advance project evaluate BACKEND ${backend} PREFIX ${backend}_ ITEMS 65536 SCHEDULES schedules/${backend}
    DEPENDS "${PROJECT_BINARY_DIR}/hooke.mtx")
  add_dependencies(elastic_${backend} matrices)
  target_link_libraries(waves PRIVATE elastic_${backend})
endfunction()

add_elastic_kernels(kokkos ${WAVES_LANES})
if(WAVES_LIBXSMM)
  # A library needs each element's matrices in one piece.
  add_elastic_kernels(libxsmm 1)
  set_source_files_properties(kernels.cpp PROPERTIES COMPILE_DEFINITIONS WAVES_LIBXSMM)
endif()
